#pragma once

#include <fstream>

namespace course::testing {

// The usual cause of a failure from here on in this test. The grader shows it in place of the one
// in lab.toml. It makes the file beforehand, so a test that is run by hand leaves nothing behind.
inline void likely(const char* cause) {
  std::fstream("likely.txt", std::ios::in | std::ios::out | std::ios::ate) << cause << '\n';
}

}  // namespace course::testing
