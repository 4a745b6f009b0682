#pragma once

#include <ctime>

namespace bench {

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
