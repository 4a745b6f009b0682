#include "timers.h"

#include <doctest/doctest.h>

#include <chrono>
#include <climits>
#include <cstddef>
#include <map>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "labs/common/clock.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/seed.h"
#include "labs/common/testing/story.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

struct Bench : Story {
  // Moves the clock, and makes one pass.
  void pass(Duration later) {
    clock.advance(later);
    const Time now = clock.now();
    for (int fired = 0; timers.due(now); ++fired) {
      if (fired == 10'000) {
        FAIL("this pass does not end");
      }
      timers.fire_next();
    }
  }

  ManualClock clock;
  Timers timers{clock};
};

TEST_SUITE("deadlines") {
  TEST_CASE_FIXTURE(Bench, "a timer fires at its deadline, not before, and once") {
    const Timers::Id id = timers.after(10ms, notes("fired"));
    REQUIRE(timers.size() == 1);
    pass(10ms - 1ns);
    REQUIRE(log == "");
    const bool names_the_timer = timers.due(clock.now() + 1ns) == id;
    REQUIRE(names_the_timer);
    pass(1ns);
    REQUIRE(log == "fired");
    pass(1h);
    REQUIRE(log == "fired");
    REQUIRE(timers.size() == 0);
  }

  TEST_CASE_FIXTURE(Bench, "timers fire in order of deadline") {
    likely("The heap does not keep the earliest deadline on top.");
    for (const int ms : {5, 9, 1, 7, 3, 8, 2, 6, 4}) {
      timers.after(ms * 1ms, notes(std::to_string(ms)));
    }
    pass(4ms);
    REQUIRE(log == "1 2 3 4");
    pass(1h);
    REQUIRE(log == "1 2 3 4 5 6 7 8 9");
  }

  TEST_CASE_FIXTURE(Bench, "a deadline counts from the moment of arming") {
    likely("A deadline does not count from a fresh reading of the clock.");
    timers.after(10ms, notes("at10"));
    clock.advance(8ms);
    timers.after(5ms, notes("at13"));
    pass(4ms);
    REQUIRE(log == "at10");
    pass(1ms);
    REQUIRE(log == "at10 at13");
  }

  TEST_CASE_FIXTURE(Bench, "a delay is at least kShortest and at most kLongest") {
    likely("delay_overflow",
           "The delay is not clamped, or only after it has been added to the clock's reading.");
    timers.after(Duration::max(), notes("longest"));
    timers.after(0ms, notes("zero"));
    timers.after(-5ms, notes("negative"));
    pass(1ms - 1ns);
    REQUIRE(log == "");
    pass(1ns);
    REQUIRE(log == "zero negative");
    pass(Timers::kLongest);
    REQUIRE(log == "zero negative longest");
  }

  TEST_CASE_FIXTURE(Bench, "a delay within the limits is exact, however long") {
    likely("A deadline is rounded, or is kept or compared in a type that is too narrow.");
    const Time start = clock.now();
    const std::vector<Duration> delays{1ms + 1ns,
                                       1ms + 2ns,
                                       5s,
                                       72min,
                                       25 * 24h,
                                       50 * 24h + 1ns,
                                       50 * 24h + 2ns,
                                       Timers::kLongest - 1ns,
                                       Timers::kLongest};
    for (const Duration delay : std::views::reverse(delays)) {
      timers.after(delay == Timers::kLongest ? delay + 1ns : delay, [] {});
    }
    timers.after(Duration::min(), [] {});
    pass(1ms);
    for (std::size_t left = delays.size(); const Duration delay : delays) {
      pass(start + delay - 1ns - clock.now());
      REQUIRE(timers.size() == left);
      pass(1ns);
      --left;
      REQUIRE(timers.size() == left);
    }
  }
}

TEST_SUITE("stable_ties") {
  TEST_CASE_FIXTURE(Bench, "equal deadlines fire in the order armed") {
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
      timers.after(5ms, notes(name));
    }
    pass(5ms);
    REQUIRE(log == "a b c d e f g h");
  }

  TEST_CASE_FIXTURE(Bench, "so do equal deadlines from different delays, after others have fired") {
    timers.after(1ms, [] {});
    timers.after(2ms, [] {});
    timers.after(10ms, notes("a"));
    pass(4ms);
    timers.after(6ms, notes("b"));
    pass(3ms);
    timers.after(3ms, notes("c"));
    timers.after(3ms, notes("d"));
    pass(3ms);
    REQUIRE(log == "a b c d");
  }
}

TEST_SUITE("busy_callbacks") {
  TEST_CASE_FIXTURE(Bench, "a callback arms 1,000 timers, and then uses its own captures") {
    timers.after(1ms, notes_after("done", [&] {
                   for (int i = 0; i < 1000; ++i) {
                     timers.after(1h, [] {});
                   }
                 }));
    pass(1ms);
    REQUIRE(log == "done");
    REQUIRE(timers.size() == 1000);
  }

  TEST_CASE_FIXTURE(Bench, "a timer armed with no delay during a pass waits for the next") {
    likely("delay_not_clamped",
           "A delay of 0 is not raised to kShortest, or does not count from a fresh reading of the "
           "clock.");
    timers.after(0ms, notes_after("first", [&] { timers.after(0ms, notes("second")); }));
    pass(1ms);
    REQUIRE(log == "first");
    pass(1ms);
    REQUIRE(log == "first second");
  }

  TEST_CASE_FIXTURE(Bench, "a callback that throws is not called again, and loses no other") {
    timers.after(1ms, [] { throw std::runtime_error("oops"); });
    timers.after(2ms, notes("next"));
    REQUIRE(thrown_by([&] { pass(2ms); }) == "oops");
    REQUIRE(timers.size() == 1);
    pass(0ms);
    REQUIRE(log == "next");
  }

  TEST_CASE_FIXTURE(Bench, "a callback is destroyed once it has fired") {
    likely("callback_kept",
           "A callback is left in its slot, which keeps its captures alive. Move it out.");
    timers.after(1ms, [captured = on_destruction([&] { note("destroyed"); })] {});
    pass(1ms);
    const std::string so_far = log;
    REQUIRE(so_far == "destroyed");
  }
}

TEST_SUITE("cancellation") {
  TEST_CASE_FIXTURE(Bench, "a cancelled timer is gone at once") {
    likely("cancelled_counted", "active(), size() or due() still counts a cancelled timer.");
    const Timers::Id id = timers.after(1ms, notes("cancelled"));
    timers.after(2ms, notes("kept"));
    REQUIRE(timers.active(id));
    REQUIRE(timers.cancel(id));
    REQUIRE_FALSE(timers.active(id));
    REQUIRE(timers.size() == 1);
    REQUIRE_FALSE(timers.due(clock.now() + 1ms).has_value());
    pass(1h);
    REQUIRE(log == "kept");
  }

  TEST_CASE_FIXTURE(Bench, "an old id, or Id{}, does not reach a newer timer") {
    likely("An old id, or Id{}, names a newer timer.");
    const Timers::Id fired = timers.after(1ms, [] {});
    REQUIRE_FALSE(timers.cancel(Timers::Id{}));
    const Timers::Id cancelled = timers.after(1ms, [] {});
    timers.cancel(cancelled);
    pass(1ms);
    timers.after(1ms, notes("a"));
    timers.after(1ms, notes("b"));
    REQUIRE_FALSE(timers.cancel(fired));
    REQUIRE_FALSE(timers.cancel(cancelled));
    pass(1ms);
    REQUIRE(log == "a b");
  }

  TEST_CASE_FIXTURE(Bench, "a callback cancels a timer that is due in the same pass") {
    likely("due_timer_not_cancellable",
           "A due timer leaves the heap before its own turn, so cancel() cannot find it.");
    Timers::Id second{};
    timers.after(1ms, notes_after("first", [&] { timers.cancel(second); }));
    second = timers.after(1ms, notes("second"));
    timers.after(1ms, notes("third"));
    pass(1ms);
    REQUIRE(log == "first third");
  }

  TEST_CASE_FIXTURE(Bench, "a timer is no longer active in its own callback") {
    likely("id_held_in_callback",
           "The timer's id is still active in its own callback. Give it up before the call.");
    Timers::Id self{};
    self =
        timers.after(1ms, notes_after("fired", [&] { note(timers.cancel(self) ? "yes" : "no"); }));
    pass(1ms);
    REQUIRE(log == "no fired");
  }

  TEST_CASE_FIXTURE(Bench, "cancel() destroys the callback, whose captures may arm and cancel") {
    likely("cancel() keeps the callback, or destroys it before the heap is in order again.");
    timers.after(1ms, notes("a"));
    const Timers::Id other = timers.after(3ms, notes("other"));
    const Timers::Id id = timers.after(2ms, [captured = on_destruction([&] {
                                               timers.cancel(other);
                                               for (int i = 0; i < 100; ++i) {
                                                 timers.after(1h, [] {});
                                               }
                                             })] {});
    timers.cancel(id);
    REQUIRE(timers.size() == 101);
    pass(10ms);
    REQUIRE(log == "a");
  }
}

TEST_SUITE("any_order") {
  TEST_CASE_FIXTURE(Bench, "5,000 random calls give what a sorted list would") {
    Dice random(9, 8000);
    std::map<std::pair<Time, int>, Timers::Id> sorted;
    int fired = -1;
    for (int step = 0; step < 5000; ++step) {
      if (const auto choice = random() % 10; choice < 6 || sorted.empty()) {
        const Duration delay = (1 + random() % 200) * 1ms;
        sorted[{clock.now() + delay, step}] = timers.after(delay, [&fired, step] { fired = step; });
      } else if (choice < 9) {
        const auto victim = std::next(sorted.begin(), static_cast<long>(random() % sorted.size()));
        REQUIRE(timers.cancel(victim->second));
        sorted.erase(victim);
      } else {
        clock.advance(1ms);
        for (; timers.due(clock.now()); sorted.erase(sorted.begin())) {
          timers.fire_next();
          const int earliest = sorted.empty() ? -1 : sorted.begin()->first.second;
          REQUIRE(fired == earliest);
        }
        const bool due_is_false_with_a_timer_overdue =
            !sorted.empty() && sorted.begin()->first.first <= clock.now();
        REQUIRE_FALSE(due_is_false_with_a_timer_overdue);
      }
      REQUIRE(timers.size() == sorted.size());
    }
  }
}

TEST_SUITE("intervals") {
  TEST_CASE_FIXTURE(Bench, "an interval fires each period, under one id, until it is cancelled") {
    likely("An interval is not armed again, or loses its id or its callback when it is.");
    const Timers::Id id =
        timers.every(10ms, [this, count = 0] mutable { note(std::to_string(++count)); });
    for (int i = 0; i < 7; ++i) {
      pass(5ms);
    }
    REQUIRE(log == "1 2 3");
    REQUIRE(timers.size() == 1);
    REQUIRE(timers.cancel(id));
    pass(1h);
    REQUIRE(log == "1 2 3");
  }

  TEST_CASE_FIXTURE(Bench, "a late interval does not catch up") {
    likely(
        "interval_drift",
        "The next deadline counts from the last one, and not from a fresh reading of the clock.");
    timers.every(10ms, notes("ring"));
    pass(55ms);
    REQUIRE(log == "ring");
    pass(9ms);
    REQUIRE(log == "ring");
    pass(1ms);
    REQUIRE(log == "ring ring");
  }

  TEST_CASE_FIXTURE(Bench, "a period counts from the callback's start") {
    likely("The next deadline does not count from the moment when the callback began.");
    timers.after(10ms, [&] { clock.advance(2ms); });  // So it starts at 12 ms, and ends at 15.
    timers.every(10ms, notes_after("ring", [&] { clock.advance(3ms); }));
    pass(10ms);
    pass(7ms - 1ns);
    REQUIRE(log == "ring");
    pass(1ns);
    REQUIRE(log == "ring ring");
  }

  TEST_CASE_FIXTURE(Bench, "an interval is armed again after its callback, so it loses a tie") {
    likely("An interval is armed again before its callback, or keeps its old place in a tie.");
    timers.every(10ms, notes_after("interval", [&] { timers.after(10ms, notes("inner")); }));
    pass(10ms);
    pass(10ms);
    REQUIRE(log == "interval inner interval");
  }

  TEST_CASE_FIXTURE(Bench, "a period has the same limits as a delay") {
    likely("period_not_clamped",
           "Only the first delay is clamped, and not the period that is kept.");
    const Timers::Id shortest = timers.every(0ms, notes("short"));
    timers.every(Duration::max(), notes("long"));
    pass(1ms);
    pass(1ms);
    timers.cancel(shortest);
    pass(Timers::kLongest);
    REQUIRE(log == "short short long");
    REQUIRE(timers.due(clock.now() + Timers::kLongest).has_value());
  }

  TEST_CASE_FIXTURE(Bench, "an interval cancels itself, arms another, and uses its own captures") {
    likely(
        "An interval is not active in its own callback, is destroyed while that runs, or is armed "
        "again after it was cancelled.");
    Timers::Id self{};
    self = timers.every(1ms, notes_after("last", [&] {
                          note(timers.cancel(self) ? "cancelled" : "not-active");
                          timers.after(5ms, notes("other"));
                        }));
    pass(1ms);
    REQUIRE(timers.size() == 1);
    pass(1h);
    REQUIRE(log == "cancelled last other");
  }

  TEST_CASE_FIXTURE(Bench, "an interval arms 1,000 timers, and then uses its own captures") {
    likely(
        "A callback runs in its slot, or a reference to the slot is kept, while the storage "
        "grows.");
    timers.every(1ms, notes_after("ring", [&] {
                   for (int i = 0; i < 1000; ++i) {
                     timers.after(1h, [] {});
                   }
                 }));
    pass(1ms);
    pass(1ms);
    REQUIRE(log == "ring ring");
  }

  TEST_CASE_FIXTURE(Bench, "an interval that throws goes on") {
    likely("not_rearmed_after_throw",
           "An interval whose callback throws is not armed again. Catch, arm, and throw again.");
    timers.every(1ms, [] { throw std::runtime_error("oops"); });
    REQUIRE(thrown_by([&] { pass(1ms); }) == "oops");
    REQUIRE(thrown_by([&] { pass(0ms); }) == "(nothing)");
    REQUIRE(thrown_by([&] { pass(1ms); }) == "oops");
  }
}

TEST_SUITE("poll_timeout") {
  TEST_CASE_FIXTURE(Bench, "it is -1 with no timers, and follows the earliest that is active") {
    likely("The timeout is not -1 with no timers, or does not follow the earliest active one.");
    REQUIRE(timers.timeout_ms() == -1);
    const Timers::Id later = timers.after(30ms, [] {});
    const Timers::Id sooner = timers.after(10ms, [] {});
    REQUIRE(timers.timeout_ms() == 10);
    clock.advance(4ms);
    REQUIRE(timers.timeout_ms() == 6);
    timers.cancel(sooner);
    REQUIRE(timers.timeout_ms() == 26);
    timers.cancel(later);
    REQUIRE(timers.timeout_ms() == -1);
  }

  TEST_CASE_FIXTURE(Bench, "part of a millisecond is rounded up") {
    likely("The timeout is rounded down, so the wait ends before the timer is due.");
    timers.after(10ms, [] {});
    clock.advance(1ns);
    REQUIRE(timers.timeout_ms() == 10);
    clock.advance(10ms - 2ns);
    REQUIRE(timers.timeout_ms() == 1);
  }

  TEST_CASE_FIXTURE(Bench, "it is 0, and never negative, for a timer that is due") {
    likely(
        "The timeout is not 0 for a timer that is due. To poll(), a negative one means for ever.");
    timers.after(10ms, [] {});
    clock.advance(10ms);
    REQUIRE(timers.timeout_ms() == 0);
    clock.advance(5ms);
    REQUIRE(timers.timeout_ms() == 0);
  }

  TEST_CASE_FIXTURE(Bench, "30 days, which do not fit an int, are INT_MAX") {
    likely("The timeout overflows an int. Clamp it before narrowing.");
    timers.after(30 * 24h, [] {});
    REQUIRE(timers.timeout_ms() == INT_MAX);
  }

  TEST_CASE_FIXTURE(Bench, "it is right all the way from 60 days early to 60 days late") {
    likely("The timeout overflows an int. Round up, and clamp at both ends, before narrowing.");
    const Time deadline = clock.now() + 60 * 24h;
    timers.after(60 * 24h, [] {});
    constexpr Duration kMost = INT_MAX * 1ms;
    const std::vector<std::pair<Duration, int>> cases{{2 * kMost + 7ms, INT_MAX},
                                                      {kMost + 1ns, INT_MAX},
                                                      {kMost - 1ms, INT_MAX - 1},
                                                      {24h + 1ns, 86'400'001},
                                                      {-1ms, 0},
                                                      {-30 * 24h, 0},
                                                      {-60 * 24h, 0}};
    for (const auto& [left, wanted] : cases) {
      clock.advance(deadline - left - clock.now());
      REQUIRE(timers.timeout_ms() == wanted);
    }
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
