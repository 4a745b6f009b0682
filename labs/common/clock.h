#pragma once

#include <chrono>

namespace course {

using Duration = std::chrono::nanoseconds;  // It holds 292 years; converting more overflows.
using Time = std::chrono::steady_clock::time_point;

// Code that needs the time is given a Clock, so that a test can give it one that it moves by hand.
class Clock {
 public:
  virtual ~Clock() = default;

  // Never goes backwards.
  [[nodiscard]] virtual Time now() const = 0;
};

// The real one: CLOCK_MONOTONIC, which setting the date does not move.
inline const Clock& real_clock() {
  struct Real final : Clock {
    [[nodiscard]] Time now() const override { return std::chrono::steady_clock::now(); }
  };
  static const Real clock;
  return clock;
}

// One that stands still until it is moved.
class ManualClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return now_; }
  void advance(Duration by) { now_ += by; }

 private:
  Time now_{std::chrono::hours(1)};  // As with the real one, the start means nothing.
};

}  // namespace course
