// The contract of Timers. Times are in microseconds. A name stands for the latest timer to have it.

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "labs/common/testing/model.h"
#include "timers.h"

#define NAME "a|b|c|d|e "
#define DELAY "-5|0|400|1000|1001|2000|2500|3000|7000|20000|30_days|longest"

namespace course::testing {
namespace {

struct Thrown {};

class TimersModel : public Model {
 public:
  TimersModel() {
    effort(100, 300);
    constexpr int kOften = kAnywhere | kRepeated;
    part("deadlines");
    on("after " NAME DELAY, kOften, 5, [this](const Step& s) { arm(s, false, false); });
    on("advance 1|400|999|1000|2000|5000|30000", kOften, 4,
       [this](const Step& s) { clock_.advance(std::chrono::microseconds(s.number(0))); });
    on("fire_all_due", kOutside, 3, [this](const Step&) { fire(INT_MAX); });
    on("fire_one_due", kOutside | kRepeated, 1, [this](const Step&) { fire(1); });
    part("busy_callbacks");
    on("after_and_then " NAME DELAY " ...", kAnywhere, 4,
       [this](const Step& s) { arm(s, false, false); });
    on("throw", kInside, 1, [this](const Step&) {
      if (destructors_ == 0) {
        threw_ = true;
        throw Thrown();
      }
    });
    part("cancellation");
    on("cancel " NAME, kOften, 4, [this](const Step& s) { cancel(named_[s[0]]); });
    on("cancel_oldest_active", kOften, 1,
       [this](const Step&) { cancel(active_.empty() ? nullptr : active_.begin()->second); });
    on("cancel_next_due", kOften, 1, [this](const Step&) { cancel(next()); });
    // Its body is run by the destructor of something that the callback has captured.
    on("after_with_destructor " NAME DELAY " ...", kAnywhere, 2,
       [this](const Step& s) { arm(s, false, true); });
    part("intervals");
    on("every " NAME DELAY " ...", kAnywhere, 4, [this](const Step& s) { arm(s, true, false); });
    on("every_with_destructor " NAME DELAY " ...", kAnywhere, 1,
       [this](const Step& s) { arm(s, true, true); });
    part("poll_timeout");
    on("arm_one_and_cancel_it", kOften, 1, [this](const Step&) {
      const Timers::Id id = timers_->after(std::chrono::hours(1), [] {});
      expect(!ids_.contains(id), "It gave out Id{}, or an id that it had given out before.");
      timers_->cancel(id);
    });
    sweep_crowds();
  }

 private:
  struct Timer {
    std::string name;
    Timers::Id id{};
    Time deadline;
    long order = 0;
    std::optional<Duration> period;
    std::size_t number = 0;
    bool running = false;
    bool destroyed = false;
  };

  void sweep_crowds() {
    // A crowd goes, all but one or to the last, and another comes.
    sweep(R"(
        after b 1000
        repeat 4200
          after a 1000
        {|every e 20000}
        advance 1000
        repeat 4201
          {fire_one_due|cancel_next_due}
        repeat 1100
          after c 2000
        cancel b
        cancel a)");
    // More come and go than 16 bits can count.
    sweep(R"(
        after e 1000
        after a 1000
        cancel a
        repeat 65000
          arm_one_and_cancel_it
        cancel e
        after b 1000
        repeat 1000
          arm_one_and_cancel_it
        after c 1000)");
    // A crowd comes or goes during one callback, or one destructor.
    sweep(R"(
        repeat 300
          after a 2000
        {after_and_then|every|every_with_destructor} b 1000
          repeat 300
            {cancel_next_due|after c 1000}
          {|cancel b}
          {|throw}
        advance 1000
        fire_all_due
        cancel b
        after d 1000)");
    sweep(R"(
        repeat 1100
          after a 2000
        every b 1000
          repeat 1100
            {cancel_next_due|after c 1000}
          throw
        advance 1000
        fire_all_due)");
    // A crowd is due together, and the first disturbs the rest.
    sweep(R"(
        every b 1000
          advance 400
          cancel_next_due
          cancel a
          after c 0
          throw
        repeat 1100
          {after|every} a 1000
        advance 1000
        fire_all_due)");
  }

  static Duration delay_in(const std::string& word) {
    if (word == "longest") {
      return Duration::max();
    }
    return word == "30_days" ? std::chrono::days(30) : std::chrono::microseconds(std::stol(word));
  }

  [[nodiscard]] bool is_active(const Timer& timer) const { return active_.contains(timer.number); }

  static std::pair<Time, long> turn_of(const Timer& timer) { return {timer.deadline, timer.order}; }

  void arm(const Step& step, bool repeats, bool in_destructor) {
    const Duration delay = delay_in(step[1]);
    const Duration counted = std::clamp(delay, Timers::kShortest, Timers::kLongest);
    Timer& timer = all_.emplace_back(step[0], Timers::Id{}, clock_.now() + counted, ++order_);
    timer.number = all_.size();
    timer.period = repeats ? std::optional(counted) : std::nullopt;
    Token captured(&timer, [this, &step, in_destructor](Timer* each) {
      destroyed(*each, in_destructor ? &step : nullptr);
    });
    Callback callback = [this, &timer, &step, in_destructor, kept = std::move(captured)] {
      called(timer, in_destructor ? nullptr : &step);
      expect(kept != nullptr, "A callback was moved while it was running.");
    };
    waiting_[turn_of(timer)] = active_[timer.number] = named_[step[0]] = &timer;
    timer.id = repeats ? timers_->every(delay, std::move(callback))
                       : timers_->after(delay, std::move(callback));
    expect(ids_.emplace(timer.id, &timer).second,
           "It gave out Id{}, or an id that it had given out before.");
  }

  void destroyed(Timer& timer, const Step* body) {
    timer.destroyed = true;
    if (ending_) {
      return;
    }
    if (timer.running || is_active(timer)) {
      broke("The callback of " + timer.name + " was destroyed while it was " +
            (timer.running ? "running." : "active."));
    }
    if (body != nullptr) {
      ++destructors_;
      play_body(*body);
      --destructors_;
    }
  }

  void called(Timer& timer, const Step* body) {
    const Timer* wanted = std::exchange(firing_, nullptr);
    if (wanted != &timer) {
      broke("It called " + timer.name + ", when the timer to call was " +
            (wanted != nullptr ? wanted->name : "none") + ".");
    }
    const Time start = clock_.now();
    const Token afterwards(nullptr, [&](void*) {
      timer.running = false;
      timer.deadline = start + timer.period.value_or(Duration());
      timer.order = ++order_;
      if (is_active(timer)) {
        waiting_[turn_of(timer)] = &timer;
      }
    });
    waiting_.erase(turn_of(timer));
    timer.running = true;
    if (!timer.period) {
      active_.erase(timer.number);
    }
    verify_counts();
    if (body != nullptr) {
      play_body(*body);
      verify_counts();
    }
  }

  Timer* next() { return waiting_.empty() ? nullptr : waiting_.begin()->second; }

  // Without the check of ties, any of the earliest will do.
  Timer* due(Time now) {
    Timer* wanted = next();
    const std::optional<Timers::Id> found = timers_->due(now);
    if (wanted == nullptr || wanted->deadline > now) {
      expect(!found, "due() names a timer, and none is due.");
      return nullptr;
    }
    if (!found) {
      broke("due() names no timer, and " + wanted->name + " is due.");
    }
    Timer* named = ids_.contains(*found) ? ids_.at(*found) : nullptr;
    if (named == nullptr || !is_active(*named)) {
      broke("due() gives an id that no active timer has.");
    }
    if (named != wanted && (named->deadline != wanted->deadline || covers("stable_ties"))) {
      broke("due() names " + named->name + ", but " + wanted->name + " has " +
            (named->deadline == wanted->deadline ? "the same deadline, and was armed earlier."
                                                 : "an earlier deadline."));
    }
    return named;
  }

  void fire(int most) {
    const Time now = clock_.now();
    for (; most > 0 && (firing_ = due(now)) != nullptr; --most) {
      const Timer& timer = *firing_;
      threw_ = false;
      bool caught = false;
      try {
        timers_->fire_next();
      } catch (const Thrown&) {
        caught = true;
      }
      expect(firing_ == nullptr, "fire_next() did not call the timer that due() had named.");
      expect(caught == threw_, "A callback's exception did not pass through fire_next().");
      expect(is_active(timer) || timer.destroyed,
             "fire_next() returned, and kept a callback that will not be called again.");
    }
  }

  void cancel(Timer* timer) {
    const bool was_active = timer != nullptr && active_.erase(timer->number) > 0;
    if (was_active) {
      waiting_.erase(turn_of(*timer));
    }
    expect_truth("The result of cancel()",
                 timers_->cancel(timer != nullptr ? timer->id : Timers::Id{}), was_active);
    expect(!was_active || timer->running || timer->destroyed,
           "cancel() did not destroy the callback.");
  }

  void verify_counts() {
    expect_number("size()", timers_->size(), active_.size());
    for (const auto& [name, timer] : named_) {
      if (timer != nullptr && covers("cancellation") &&
          timers_->active(timer->id) != is_active(*timer)) {
        expect_truth("active() for " + name, !is_active(*timer), is_active(*timer));
      }
    }
  }

  void verify() override {
    verify_counts();
    due(clock_.now());
    if (covers("poll_timeout")) {
      const Timer* first = next();
      const long left = first != nullptr ? (first->deadline - clock_.now()).count() : 0;
      const long found = timers_->timeout_ms();
      const long wanted =
          first == nullptr ? -1 : std::clamp((left + 999'999) / 1'000'000, 0L, long{INT_MAX});
      expect_number("timeout_ms()", found, wanted);
    }
  }

  void finish() override {
    clock_.advance(std::chrono::seconds(1));
    fire(INT_MAX);
    verify();
    ending_ = true;
    timers_.reset();
    expect(std::ranges::all_of(all_, &Timer::destroyed), "A callback outlived the Timers.");
  }

  ManualClock clock_;
  std::deque<Timer> all_;
  std::map<std::size_t, Timer*> active_;  // oldest first
  std::map<std::string, Timer*> named_;
  std::map<std::pair<Time, long>, Timer*> waiting_;  // active and not running, in order of firing
  std::map<Timers::Id, Timer*> ids_{{Timers::Id{}, nullptr}};
  Timer* firing_ = nullptr;
  long order_ = 0;
  int destructors_ = 0;
  bool threw_ = false;
  bool ending_ = false;
  std::unique_ptr<Timers> timers_ = std::make_unique<Timers>(clock_);
};

const Registered<TimersModel> registered("Timers");

}  // namespace
}  // namespace course::testing
