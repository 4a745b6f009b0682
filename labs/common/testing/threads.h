#pragma once

#include <sys/types.h>

#include <concepts>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace course::testing {

// The ids of this process's threads.
std::vector<pid_t> threads();

bool asleep(pid_t thread);

// Whether every thread but the caller has done all that it can for now.
bool others_asleep();

// Tells the grader what this thread is waiting for, in case it waits for ever. Empty for nothing.
void report_waiting(const std::string& goal);

// Stays awake, so that it never looks as if it were blocked. `goal` completes "waiting for", and is
// a text, or a function that gives one.
template <typename Condition, typename Goal = const char*>
void spin_until(Condition condition, Goal goal = "another thread") {
  constexpr unsigned kReportEvery = 256;  // so that a short wait opens no file
  std::string reported;
  for (unsigned spins = 1; !condition(); ++spins) {
    if (spins % kReportEvery == 0) {
      std::string latest;
      if constexpr (std::invocable<Goal>) {
        latest = goal();
      } else {
        latest = goal;
      }
      if (std::exchange(reported, latest) != latest) {
        report_waiting(latest);
      }
    }
    std::this_thread::yield();
  }
  if (!reported.empty()) {
    report_waiting("");
  }
}

}  // namespace course::testing
