#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <vector>

namespace bench {

using Clock = std::chrono::steady_clock;

// How long each of many requests took.
class Latencies {
 public:
  void add(Clock::time_point started) { all_.push_back(Clock::now() - started); }
  [[nodiscard]] std::size_t size() const { return all_.size(); }

  // In nanoseconds. It is 0 if there were none.
  double percentile(std::size_t percent) {
    if (all_.empty()) {
      return 0;
    }
    const auto at = all_.begin() + static_cast<std::ptrdiff_t>((all_.size() * percent - 1) / 100);
    std::ranges::nth_element(all_, at);
    return static_cast<double>(at->count());
  }

 private:
  std::vector<std::chrono::nanoseconds> all_;
};

// How many nanoseconds pass on `clock` during `work()`.
double time_ns(clockid_t clock, auto work) {
  timespec start{};
  timespec end{};
  ::clock_gettime(clock, &start);
  work();
  ::clock_gettime(clock, &end);
  return static_cast<double>((end.tv_sec - start.tv_sec) * 1'000'000'000 + end.tv_nsec -
                             start.tv_nsec);
}

}  // namespace bench
