// CPU nanoseconds to arm, cancel and fire a timer: in EventLoop, or with --libuv 1 in libuv.
//
// Arming takes a loop from no timers to --live of them. Cancelling, in random order, and firing
// take it back to none. A round does each --batches times. Both sides get the same delays.
//
// Memory order matters once the timers outgrow the cache. Ours takes whichever slot was freed last,
// so it jumps about. libuv uses the caller's handle: "arm" and "arm_cached" walk an array of them
// from end to end, which is its best case, and "arm_scattered" takes them in random order.

#include <uv.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <ranges>
#include <thread>
#include <vector>

#include "benchmarks/native/rounds.h"
#include "benchmarks/native/stopwatch.h"
#include "benchmarks/native/uv_check.h"
#include "event_loop.h"

namespace bench {

using std::chrono::milliseconds;

// All that a callback does. The sum shows a timer that fired in another's place.
struct Tally {
  std::size_t count = 0;
  std::size_t sum = 0;

  void add(std::size_t timer) {
    ++count;
    sum += timer;
  }
};

class OurTimers {
 public:
  OurTimers(std::size_t live, Tally& tally) : handles_(live), tally_(tally) {}

  void arm(std::size_t timer, std::uint32_t ms) {
    handles_[timer] = loop_.set_timeout(milliseconds(ms), [this, timer] { tally_.add(timer); });
  }
  // EventLoop has no cached time, so it pays for the clock here too.
  void arm_cached(std::size_t timer, std::uint32_t ms) { arm(timer, ms); }
  void cancel(std::size_t timer) { loop_.clear(handles_[timer]); }
  [[nodiscard]] bool active(std::size_t timer) const { return loop_.active(handles_[timer]); }
  void run() { loop_.run(); }

 private:
  course::EventLoop loop_;
  std::vector<course::Handle> handles_;
  Tally& tally_;
};

// The handles are allocated and initialised once, and never closed.
class UvTimers {
 public:
  UvTimers(std::size_t live, Tally& tally) : handles_(live), tally_(tally) {
    for (uv_timer_t& handle : handles_) {
      uv_check("uv_timer_init", uv_timer_init(loop_, &handle));
      handle.data = this;
    }
  }

  void arm(std::size_t timer, std::uint32_t ms) {
    uv_update_time(loop_);
    arm_cached(timer, ms);
  }
  void arm_cached(std::size_t timer, std::uint32_t ms) {
    uv_timer_start(&handles_[timer], on_timer, ms, 0);
  }
  void cancel(std::size_t timer) { uv_timer_stop(&handles_[timer]); }
  [[nodiscard]] bool active(std::size_t timer) const {
    return uv_is_active(reinterpret_cast<const uv_handle_t*>(&handles_[timer])) != 0;
  }
  void run() { uv_run(loop_, UV_RUN_DEFAULT); }

 private:
  static void on_timer(uv_timer_t* handle) {
    auto* self = static_cast<UvTimers*>(handle->data);
    self->tally_.add(handle - self->handles_.data());
  }

  uv_loop_t* loop_ = uv_default_loop();
  std::vector<uv_timer_t> handles_;
  Tally& tally_;
};

template <typename Side>
class Experiment {
 public:
  explicit Experiment(const Flags& flags)
      : live_(flags.at("--live")), batches_(flags.at("--batches")), span_(flags.at("--span-ms")) {
    require(live_ > 0 && batches_ > 0 && span_ > 0, "--live, --batches and --span-ms cannot be 0");
    std::ranges::iota(order_, 0);
  }

  Figures round() {
    const auto in_turn = std::views::iota(0UZ, live_);
    Figures figures;
    for (std::size_t batch = 0; batch < batches_; ++batch) {
      figures["arm_cached"] += arm_all<&Side::arm_cached>(in_turn, kHourMs);
      cancel_all();
      figures["arm"] += arm_all<&Side::arm>(in_turn, kHourMs);
      figures["cancel"] += cancel_all();
      figures["arm_scattered"] += arm_all<&Side::arm>(order_, kHourMs);
      cancel_all();
      arm_all<&Side::arm>(in_turn, span_);
      figures["fire"] += fire_all();
      figures["verified"] += static_cast<double>(tally_.count);
    }
    return figures;
  }

 private:
  static constexpr std::size_t kHourMs = 3'600'000;

  // This batch's share of the round's mean.
  [[nodiscard]] double cost(auto work) const {
    return time_ns(CLOCK_THREAD_CPUTIME_ID, work) / static_cast<double>(live_ * batches_);
  }

  // The delays are new each time, or the branch predictor would learn a small batch by heart.
  template <auto arm>
  double arm_all(const auto& timers, std::size_t longest_ms) {
    std::ranges::generate(delays_, [&] { return 1 + random_() % longest_ms; });
    const double spent = cost([&] {
      auto delay = delays_.begin();
      for (const std::size_t timer : timers) {
        (side_.*arm)(timer, *delay++);
      }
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
    std::this_thread::sleep_for(milliseconds(span_ + 2));
    tally_ = {};
    const double spent = cost([this] { side_.run(); });
    require(tally_.count == live_ && tally_.sum == live_ * (live_ - 1) / 2,
            "a timer did not fire exactly once");
    return spent;
  }

  [[nodiscard]] std::size_t count_active() const {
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

void measure(const Flags& flags) {
  if (flags.at("--libuv") != 0) {
    serve_rounds(Experiment<UvTimers>(flags));
  } else {
    serve_rounds(Experiment<OurTimers>(flags));
  }
}

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, bench::measure,
      {{"--libuv", 0}, {"--live", 1000}, {"--batches", 1}, {"--span-ms", 10}});
}
