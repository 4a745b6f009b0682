#pragma once

#include <sys/types.h>

#include <thread>
#include <vector>

namespace course::testing {

// The ids of this process's threads.
std::vector<pid_t> threads();

bool asleep(pid_t thread);

// Whether every thread but the caller has done all that it can for now.
bool others_asleep();

// Stays awake, so that it never looks as if it were blocked.
template <typename Condition>
void spin_until(Condition condition) {
  while (!condition()) {
    std::this_thread::yield();
  }
}

}  // namespace course::testing
