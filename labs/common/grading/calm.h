#pragma once

#include <unistd.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

namespace course::grading {

// Holds lab 11's loop back until its workers have done all that they can. Their races with its
// handler then go the lucky way, so a lost wake-up fails the tests that force it, and no other
// check by chance.
class Calm {
 public:
  void let_others_rest() {
    const auto limit = others_cpu() + kMaxWork;
    while (!workers_spin_ && !others_at_rest()) {
      std::this_thread::yield();
      workers_spin_ = others_cpu() > limit;
    }
  }

 private:
  static constexpr std::chrono::milliseconds kMaxWork{300};

  // How often each of the other threads has slept; or nothing, if one is awake.
  static std::optional<std::string> sleeps() {
    std::string counts;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      const bool own = task.path().filename() == std::to_string(::gettid());
      std::ifstream status(task.path() / "status");
      for (std::string line; !own && std::getline(status, line);) {
        if (line.starts_with("State:") && !line.contains("sleeping")) {
          return std::nullopt;
        }
        counts += line.starts_with("voluntary_ctxt_switches") ? line : "";
      }
    }
    return counts;
  }

  // Two looks, since a thread may wake one that has been looked at, and then sleep itself.
  static bool others_at_rest() {
    const std::optional<std::string> first = sleeps();
    return first && first == sleeps();
  }

  static std::chrono::nanoseconds cpu(clockid_t clock) {
    timespec used{};
    ::clock_gettime(clock, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
  }

  static std::chrono::nanoseconds others_cpu() {
    return cpu(CLOCK_PROCESS_CPUTIME_ID) - cpu(CLOCK_THREAD_CPUTIME_ID);
  }

  bool workers_spin_ = false;  // That fault, too, has a check of its own.
};

}  // namespace course::grading
