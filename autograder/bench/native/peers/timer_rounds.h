#pragma once

// CPU nanoseconds to arm, cancel and fire a timer. Each side gets the same delays.
//
// Arming takes a loop from no timers to --live of them. Cancelling, in random order, and firing
// take it back to none. A round does each --batches times. Before the first, as many have been
// armed and cancelled, so that memory is in the state in which a long run leaves it.
//
// By default the sides do equal work: each reads the clock for every timer, and finds room for it
// in a free list. With --prepared 1, a C library does less. Each timer has a handle of its own, and
// the timers that will fire are armed from the loop's cached time. Many then share a deadline.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <thread>
#include <type_traits>
#include <vector>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/stopwatch.h"

namespace bench {

// All that a callback does. The sum shows a timer that fired in another's place.
struct Tally {
  std::size_t count = 0;
  std::size_t sum = 0;

  void add(std::size_t timer) {
    ++count;
    sum += timer;
  }
};

template <typename Side, bool kPrepared>
class TimerRounds {
 public:
  explicit TimerRounds(const Flags& flags)
      : live_(flags.at("--live")), batches_(flags.at("--batches")), span_(flags.at("--span-ms")) {
    require(live_ > 0 && batches_ > 0 && span_ > 0, "--live, --batches and --span-ms cannot be 0");
    std::ranges::iota(order_, 0);
    warm_up();
  }

  Figures round(const Flags& /*flags*/) {
    if (batches_ > 1) {
      warm_up();  // Or the first small batch would pay for the caches that the other sides emptied.
    }
    Figures figures;
    for (std::size_t batch = 0; batch < batches_; ++batch) {
      figures["arm"] += arm_all<&Side::arm>(kLongestMs);
      figures["cancel"] += cancel_all();
      if constexpr (kPrepared) {
        figures["arm_short"] += arm_all<&Side::arm_cached>(span_);
      } else {
        figures["arm_short"] += arm_all<&Side::arm>(span_);
      }
      figures["fire"] += fire_all();
      figures["verified"] += static_cast<double>(tally_.count);
    }
    return figures;
  }

 private:
  static constexpr std::size_t kLongestMs =
      1000;  // So Node can share its lists, as it is meant to.

  void warm_up() {
    arm_all<&Side::arm>(kLongestMs);
    cancel_all();
  }

  // This batch's share of the round's mean.
  [[nodiscard]] double cost(auto work) const {
    return time_ns(CLOCK_THREAD_CPUTIME_ID, work) / static_cast<double>(live_ * batches_);
  }

  // The delays are new each time, or the branch predictor would learn a small batch by heart.
  template <auto arm>
  double arm_all(std::size_t longest_ms) {
    std::ranges::generate(delays_, [&] { return 1 + random_() % longest_ms; });
    double spent = 0;
    side_.arm_all([&] {
      spent = cost([&] {
        for (std::size_t timer = 0; timer < live_; ++timer) {
          (side_.*arm)(timer, delays_[timer]);
        }
      });
    });
    require(count_active() == live_, "a timer was not armed");
    return spent;
  }

  double cancel_all() {
    std::ranges::shuffle(order_, random_);
    const double spent = cost([this] {
      for (const std::uint32_t timer : order_) {
        side_.cancel(timer);
      }
    });
    require(count_active() == 0, "a timer was not cancelled");
    return spent;
  }

  // Every timer is due before run() starts, so it never sleeps.
  double fire_all() {
    std::this_thread::sleep_for(std::chrono::milliseconds(span_ + 2));
    tally_ = {};
    const double spent = cost([this] { side_.run(); });
    require(tally_.count == live_ && tally_.sum == live_ * (live_ - 1) / 2,
            "a timer did not fire exactly once");
    return spent;
  }

  [[nodiscard]] std::size_t count_active() {
    std::size_t count = 0;
    for (std::size_t timer = 0; timer < live_; ++timer) {
      count += side_.active(timer) ? 1 : 0;
    }
    return count;
  }

  std::size_t live_;
  std::size_t batches_;
  std::size_t span_;  // the longest delay of the timers that fire
  std::vector<std::uint32_t> delays_ = std::vector<std::uint32_t>(live_);
  std::vector<std::uint32_t> order_ = std::vector<std::uint32_t>(live_);
  std::mt19937 random_;
  Tally tally_;
  Side side_{live_, tally_};
};

// A side that has nothing to prepare gives no `PreparedSide`.
template <typename Side, typename PreparedSide = void>
int measure_timers(int argc, char** argv) {
  const auto serve = [](const Flags& flags) {
    if (flags.at("--prepared") == 0) {
      serve_rounds(TimerRounds<Side, false>(flags), flags);
    } else if constexpr (std::is_void_v<PreparedSide>) {
      require(false, "this side has nothing to prepare");
    } else {
      serve_rounds(TimerRounds<PreparedSide, true>(flags), flags);
    }
  };
  return run_program(argc, argv, serve,
                     {{"--live", 1000}, {"--batches", 1}, {"--span-ms", 10}, {"--prepared", 0}});
}

}  // namespace bench
