#pragma once

#include <fstream>

namespace course::testing {

// What is usually wrong if this test fails from here on. The grader shows it as general advice, in
// place of the one in lab.toml. It makes the file beforehand, so a test that is run by hand leaves
// nothing behind.
inline void likely(const char* id, const char* text) {
  std::fstream file("likely.txt", std::ios::in | std::ios::out | std::ios::ate);
  file << id << '\t' << text << '\n';
}

// The cause's id is then the check's.
inline void likely(const char* text) { likely("", text); }

}  // namespace course::testing
