#pragma once

// For the programs that measure cost. They count, since a busy machine does not change a count.

#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/grading/heap.h"
#include "labs/common/grading/receipt.h"
#include "labs/common/grading/stepping.h"

namespace course {

// The counts mean nothing unless what was counted had its effect.
[[noreturn]] inline void finish(const Receipt& receipt, bool work_was_done) {
  if (work_was_done) {
    receipt.write("done");
  }
  std::_Exit(0);
}

inline void report_bytes_in_use(const Receipt& receipt) {
  receipt.write(std::to_string(bytes_in_use()) + " bytes");
}

// The main() of a program that is run as `counter cost COUNT LIMIT`.
inline int run_counter(int argc, char** argv, void (*count_costs)(std::size_t, long)) try {
  const std::span arguments(argv, argv + argc);
  if (argc == 4) {
    count_costs(std::stoul(arguments[2]), std::stol(arguments[3]));
  }
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "counter: %s\n", error.what());
  return 1;
}

// That many descriptors, for a set to watch. None of them is readable.
inline std::vector<Fd> quiet_descriptors(std::size_t count) {
  std::vector<Fd> all;
  while (all.size() < count) {
    all.emplace_back(check("eventfd", ::eventfd(0, EFD_CLOEXEC)));
  }
  return all;
}

// Counts the instructions and system calls of single operations.
class Counter {
 public:
  // Counting is slow, so it ends once it has passed `limit`.
  Counter(const Receipt& receipt, long limit) : receipt_(receipt), limit_(limit) {
    stepping::limit = limit;
    stepping::prepare();
  }

  static void start() {
    stepping::instructions = 0;
    stepping::system_calls = 0;
    stepping::begin();
  }

  static long stop() {
    stepping::end();
    return stepping::instructions;
  }

  // Reports the median of what `sample(0)` to `sample(4)` return, which leaves out the rare call
  // that grows an array. Ends the program if that is over the limit.
  template <typename Sample>
  void report_samples(std::string_view name, Sample sample) {
    std::array<long, 5> costs{};
    for (int i = 0; long& cost : costs) {
      cost = sample(i++);
    }
    std::ranges::sort(costs);
    receipt_.write(std::to_string(costs[2]).append(" ").append(name));
    if (costs[2] > limit_) {
      finish(receipt_, true);
    }
  }

  // The same, for the cost of `operation(0)` to `operation(4)`.
  template <typename Operation>
  void report(std::string_view name, Operation operation) {
    report_samples(name, [&](int i) {
      start();
      operation(i);
      return stop();
    });
  }

  // Runs `round(0)` to `round(kRounds - 1)`, which each call measure() for the same operations in
  // the same order. So work that one call leaves for another is seen. Reports each operation's
  // third highest counts, after a warm-up.
  //
  // Counting is slow, so only 3 rounds are counted beside few `others`, where a sweep would not
  // show. Beside many it is 16; and if a call is over the limit, enough to see whether that recurs.
  template <typename Round>
  void report_rounds(std::size_t others, Round round) {
    const int least = others < 3000 ? 3 : 16;
    series_.clear();
    was_over_ = false;
    for (int i = 0; i < kRounds; ++i) {
      is_counting_ = i >= kWarmUp && (i < kWarmUp + least || was_over_);
      place_ = 0;
      round(i);
    }
    for (Series& each : series_) {
      report_series(each);
    }
  }

  template <typename Operation>
  void measure(std::string_view name, Operation operation) {
    if (!is_counting_) {
      operation();
      return;
    }
    start();
    operation();
    const long steps = stop();
    was_over_ = was_over_ || steps > limit_;
    if (place_ == series_.size()) {
      series_.emplace_back().name = name;
    }
    Series& series = series_[place_++];
    series.steps.push_back(steps);
    series.system_calls.push_back(stepping::system_calls);
    if (std::ranges::count_if(series.steps, [this](long each) { return each > limit_; }) >
        kExcused) {
      report_series(series);
      finish(receipt_, true);
    }
  }

  static constexpr int kWarmUp = 100;
  static constexpr int kRounds = kWarmUp + 48;

 private:
  struct Series {
    std::string name;
    std::vector<long> steps;
    std::vector<long> system_calls;
  };

  static constexpr int kExcused = 2;

  void report_series(Series& series) const {
    std::ranges::sort(series.steps, std::greater());
    std::ranges::sort(series.system_calls, std::greater());
    receipt_.write(std::to_string(series.steps[kExcused]) + " " + series.name);
    receipt_.write(std::to_string(series.system_calls[kExcused]) + " calls:" + series.name);
  }

  const Receipt& receipt_;
  long limit_;
  std::vector<Series> series_;
  std::size_t place_ = 0;  // in series_, of the next measure()
  bool was_over_ = false;
  bool is_counting_ = false;
};

}  // namespace course
