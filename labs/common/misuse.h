#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <thread>

namespace course {

// Catches two mistakes in the use of an event loop. Either would damage its queues, and show only
// much later. This says what is wrong at once, and stops the program. It makes no system call
// until then.
class MisuseDetector {
 public:
  // Marks the loop as running for as long as it exists, however run() ends.
  class Running {
   public:
    explicit Running(int& depth) : depth_(depth) { ++depth_; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { --depth_; }

   private:
    int& depth_;
  };

  // Call it first in each method that changes the loop.
  void check_thread(std::source_location where = std::source_location::current()) {
    if (std::this_thread::get_id() != owner_) {
      report(where, "the event loop was used from a thread other than the one that made it.");
    }
  }

  // Call it first in run(), and keep the result until run() returns.
  [[nodiscard]] Running enter_run(std::source_location where = std::source_location::current()) {
    check_thread(where);
    if (depth_ > 0) {
      report(where, "run() was called inside run(). A callback must return to the loop instead.");
    }
    return Running(depth_);
  }

  // The checks clear this, so that one stray call does not fail them all. They show the sentence.
  static inline bool stops = true;

 private:
  void report(std::source_location where, const char* sentence) {
    if (!reported_.exchange(true, std::memory_order_relaxed)) {
      std::fprintf(stderr, "%s:%u: %s\n", where.file_name(), where.line(), sentence);
      if (stops) {
        std::abort();
      }
    }
  }

  std::thread::id owner_ = std::this_thread::get_id();
  int depth_ = 0;  // how many calls of run() have yet to return
  std::atomic<bool> reported_ = false;
};

}  // namespace course
