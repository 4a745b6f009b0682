#include <doctest/doctest.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "labs/15_coroutines/tests/coroutine_case.h"
#include "task.h"
#include "timeout.h"
#include "when_all.h"

using namespace course;
using namespace course::testing;
using namespace std::chrono_literals;

namespace {

struct CombiningCase : CoroutineCase {
  Task<> naps(std::string name, Duration delay, int times = 1) {
    for (int i = 0; i < times; ++i) {
      co_await sleep_for(delay);
      note(name + "@" + std::to_string(elapsed_ms()));
    }
  }

  // The vector that it gives to when_all is gone as soon as this returns.
  Task<std::vector<std::string>> all_three() {
    std::vector<Task<std::string>> tasks;
    tasks.push_back(relay("a", a));
    tasks.push_back(relay("b", b));
    tasks.push_back(relay("c", c));
    return when_all(std::move(tasks));
  }

  // Notes "all=" and the values, or "all!" and the message.
  Task<> show_all(Task<std::vector<std::string>> task) {
    try {
      const std::vector<std::string> values = co_await task;
      std::string text = "all=";
      for (const std::string& each : values) {
        text += each;
      }
      note(text);
    } catch (const std::exception& thrown) {
      note(std::string("all!") + thrown.what());
    }
  }

  Task<std::string> limited(Duration limit) { return with_timeout(relay("a", a), limit); }

  void resolve_after(Duration delay, const Text& promise) {
    loop.set_timeout(delay, [promise] { promise.resolve("1"); });
  }

  Text a{loop};
  Text b{loop};
  Text c{loop};
};

constexpr const char* kDangles =
    "The coroutine uses something of its caller's after it has suspended. A frame keeps only the "
    "reference of a reference parameter, and only a pointer to a lambda's captures.";
constexpr const char* kShared =
    "All the continuations of a promise share one outcome. Copy its value, and do not move it.";

}  // namespace

TEST_SUITE("sleeping") {
  TEST_CASE_FIXTURE(CombiningCase, "coroutines sleep side by side, each for its own time") {
    const auto slow = naps("slow", 25ms);
    const auto quick = naps("quick", 10ms, 3);
    loop.run();
    REQUIRE(log == "quick@10 quick@20 slow@25 quick@30");
  }

  TEST_CASE_FIXTURE(CombiningCase, "the time counts from the call, and not from the co_await") {
    likely("sleep_for() must set its timer before it first suspends.");
    const Task<> task = sleep_for(10ms);
    clock.advance(4ms);
    task.promise().when_settled(notes("rang"));
    loop.run();
    REQUIRE(log == "rang");
    REQUIRE(elapsed_ms() == 10);
  }

  TEST_CASE_FIXTURE(CombiningCase, "a delay of 0, or less, is a timer too") {
    likely("Give every delay to set_timeout(), even one that is 0 or negative.");
    for (const Duration delay : {0ms, -5ms}) {
      log.clear();
      loop.set_timeout(delay, notes("before"));
      const Task<> task = sleep_for(delay);
      task.promise().when_settled(notes("rang"));
      loop.set_timeout(delay, notes("after"));
      loop.run();
      REQUIRE(log == "before rang after");
    }
  }

  TEST_CASE_FIXTURE(CombiningCase, "a delay need not be a whole number of milliseconds") {
    likely("Give the delay to set_timeout() unchanged. Do not round it.");
    loop.set_timeout(2500us, notes("before"));
    const Task<> task = sleep_for(2500us);
    task.promise().when_settled(notes("rang"));
    loop.set_timeout(2500us, notes("after"));
    loop.run();
    REQUIRE(log == "before rang after");
  }

  TEST_CASE_FIXTURE(CombiningCase, "cancelling a sleeper clears its timer") {
    likely("timer_left",
           "A cancelled coroutine runs no more statements, only destructors. So a destructor must "
           "clear the timer.");
    naps("a", 1h).cancel();
    REQUIRE(has_nothing_left());
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(CombiningCase, "a sleeper is cancelled when its timer is already due") {
    Task<> task;
    loop.set_timeout(10ms, [&] { task.cancel(); });
    task = naps("a", 10ms);
    loop.run();
    REQUIRE(log == "");
  }
}

TEST_SUITE("when_all") {
  TEST_CASE_FIXTURE(CombiningCase, "when_all goes on after the caller's vector has gone") {
    likely("dangling_reference", kDangles);
    const auto task = show_all(all_three());
    a.resolve("1");
    b.resolve("2");
    c.resolve("3");
    loop.run();
    REQUIRE(log == "~a ~b ~c all=123");
  }

  TEST_CASE_FIXTURE(CombiningCase, "the values are in the order of the tasks") {
    likely("Store each value at its task's index, and end only when none is missing.");
    const auto task = show_all(all_three());
    c.resolve("3");
    a.resolve("1");
    loop.run();
    REQUIRE(log == "~c ~a");
    b.resolve("2");
    loop.run();
    REQUIRE(log == "~c ~a ~b all=123");
  }

  TEST_CASE_FIXTURE(CombiningCase, "a task's own promise keeps its value") {
    likely(kShared);
    std::vector<Task<std::string>> tasks;
    tasks.push_back(relay("a", a));
    const Text own = tasks[0].promise();
    const auto task = show_all(when_all(std::move(tasks)));
    a.resolve("1");
    loop.run();
    report("own", own);
    loop.run();
    REQUIRE(log == "~a all=1 own=1");
  }

  TEST_CASE_FIXTURE(CombiningCase, "with no tasks, it ends at once") {
    likely("With no tasks, no continuation will ever run. So when_all must not wait for one.");
    const auto task = show_all(when_all(std::vector<Task<std::string>>()));
    loop.queue_microtask(notes("later"));
    loop.run();
    REQUIRE(log == "all= later");
  }

  TEST_CASE_FIXTURE(CombiningCase, "it takes tasks that have ended, and many of them") {
    const auto number = [](std::size_t value) -> Task<std::string> {
      co_return std::to_string(value);
    };
    std::vector<Task<std::string>> tasks;
    std::string wanted = "all=";
    for (std::size_t i = 0; i < 300; ++i) {
      tasks.push_back(number(i));
      wanted += std::to_string(i);
    }
    const auto task = show_all(when_all(std::move(tasks)));
    loop.run();
    REQUIRE(log == wanted);
  }

  TEST_CASE_FIXTURE(CombiningCase, "it takes tasks that have no value") {
    const auto waits = [](Text promise) -> Task<> { co_await promise; };
    std::vector<Task<>> tasks;
    tasks.push_back(waits(a));
    const auto task = when_all(std::move(tasks));
    task.promise().when_settled(notes("all"));
    a.resolve("1");
    loop.run();
    REQUIRE(log == "all");
  }

  TEST_CASE_FIXTURE(CombiningCase, "the first exception ends it, and cancels the other tasks") {
    likely("others_go_on",
           "when_all must hear of an exception while earlier tasks still wait, and then cancel "
           "them. A parameter is destroyed only with the frame, and not when the body ends.");
    const auto task = show_all(all_three());
    a.resolve("1");
    c.reject(error("oops"));
    loop.run();
    REQUIRE(log == "~a ~c ~b all!oops");
    b.resolve("2");
    loop.run();
    REQUIRE(log == "~a ~c ~b all!oops");
  }

  TEST_CASE_FIXTURE(CombiningCase, "continuations that come after the first exception do nothing") {
    likely("resumed_twice",
           "The other continuations are already queued. They must not resume the coroutine again, "
           "or use its awaiter.");
    const auto task = show_all(all_three());
    b.reject(error("first"));
    a.reject(error("second"));
    c.resolve("3");
    REQUIRE(thrown_by_run() == "(nothing)");
    REQUIRE(log == "~b ~a ~c all!first");
  }

  TEST_CASE_FIXTURE(CombiningCase, "when_all passes on an exception of any type") {
    likely(kAnyType);
    b.reject(std::make_exception_ptr(7));
    REQUIRE(throws_an_int(all_three()));
  }

  TEST_CASE_FIXTURE(CombiningCase, "new calls of when_all get the memory of cancelled ones") {
    likely("address_reused", kReused);
    const auto all_of = [](Task<std::string> only) {
      std::vector<Task<std::string>> tasks;
      tasks.push_back(std::move(only));
      return when_all(std::move(tasks));
    };
    const auto ended = [] -> Task<std::string> { co_return "old"; };
    for (int i = 0; i < 500; ++i) {
      all_of(ended()).cancel();  // Its continuation is already queued.
    }
    allow_reuse_of_memory();
    std::vector<Task<>> tasks(500);
    for (Task<>& each : tasks) {
      each = show_all(all_of(relay("a", a)));
    }
    loop.run();
    REQUIRE(log.empty());
  }

  TEST_CASE_FIXTURE(CombiningCase, "cancelling it cancels its tasks") {
    likely("destroyed_frame",
           "A continuation that is already queued runs after when_all's frame has been destroyed.");
    auto task = show_all(all_three());
    a.resolve("1");
    b.resolve("2");
    b.when_settled([&](const auto&) { task.cancel(); });
    loop.run();
    REQUIRE(log == "~a ~b ~c");
  }
}

TEST_SUITE("timeouts") {
  TEST_CASE_FIXTURE(CombiningCase, "with_timeout goes on after the caller's Task has gone") {
    likely("dangling_reference", kDangles);
    const auto task = show("x", limited(50ms));
    resolve_after(10ms, a);
    loop.run();
    REQUIRE(log == "~a x=1");
  }

  TEST_CASE_FIXTURE(CombiningCase, "a task that ends in time leaves no timer behind") {
    likely("timer_left", "Clear the timer when the task ends, with a value or with an exception.");
    const auto value = show("x", limited(1h));
    const auto failure = show("y", with_timeout(relay("b", b), 1h));
    a.resolve("1");
    turn();
    b.reject(error("oops"));
    turn();
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(CombiningCase, "the task's exception is passed on") {
    likely("lost_exception", "with_timeout must end with the task's exception, and at once.");
    const auto task = show("x", limited(50ms));
    a.reject(error("oops"));
    turn();
    REQUIRE(log == "~a x!oops");
  }

  TEST_CASE_FIXTURE(CombiningCase, "a task that is too slow is cancelled") {
    likely("not_cancelled",
           "The slow task must be cancelled when the timer fires. A parameter is destroyed only "
           "with the frame, and not when the body ends.");
    const auto task = show("x", limited(50ms));
    loop.run();
    REQUIRE(log == "~a x!timed out");
    REQUIRE(elapsed_ms() == 50);
    a.reject(error("late"));
    REQUIRE(thrown_by_run() == "(nothing)");
    REQUIRE(log == "~a x!timed out");
  }

  TEST_CASE_FIXTURE(CombiningCase, "the exception is a TimedOut, and the task may have no value") {
    const auto waits = [](CombiningCase* test, Duration limit) -> Task<> {
      try {
        co_await with_timeout(test->naps("nap", 10ms, 3), limit);
        test->note("finished");
      } catch (const TimedOut&) {
        test->note("TimedOut");
      }
    };
    const auto slow = waits(this, 25ms);
    loop.run();
    REQUIRE(elapsed_ms() == 25);
    const auto quick = waits(this, 35ms);
    loop.run();
    REQUIRE(log == "nap@10 nap@20 TimedOut nap@35 nap@45 nap@55 finished");
  }

  TEST_CASE_FIXTURE(CombiningCase, "a task that has ended is in time, even with a limit of 0") {
    likely("A limit of 0 is a timer like any other. The task's outcome arrives before it fires.");
    auto ended = relay("a", resolved(std::string("1")));
    const Text own = ended.promise();
    loop.run();
    const auto task = show("x", with_timeout(std::move(ended), 0ms));
    loop.run();
    REQUIRE(log == "~a x=1");
    likely(kShared);
    report("own", own);
    loop.run();
    REQUIRE(log == "~a x=1 own=1");
  }

  TEST_CASE_FIXTURE(CombiningCase,
                    "a task that does not end times out, with a limit of 0 or less") {
    likely("Give every limit to set_timeout(), even one that is 0 or negative.");
    for (const Duration limit : {0ms, -5ms}) {
      log.clear();
      loop.set_timeout(limit, notes("before"));
      const auto task = show("x", limited(limit));
      loop.run();
      REQUIRE(log == "before ~a x!timed out");
    }
  }

  TEST_CASE_FIXTURE(CombiningCase, "with_timeout passes on an exception of any type") {
    likely(kAnyType);
    a.reject(std::make_exception_ptr(7));
    REQUIRE(throws_an_int(limited(1h)));
  }

  TEST_CASE_FIXTURE(CombiningCase, "in a tie, the timer that was set first wins") {
    likely("with_timeout must set its timer before it first suspends, and not round the limit.");
    resolve_after(2500us, a);
    const auto first = show("x", limited(2500us));
    const auto second = show("y", with_timeout(relay("b", b), 2500us));
    resolve_after(2500us, b);
    loop.run();
    REQUIRE(log == "~a x=1 ~b y!timed out");
  }

  TEST_CASE_FIXTURE(CombiningCase, "cancelling it cancels the task, and clears the timer") {
    likely("timer_left", "A destructor must clear the timer, and the frame must own the task.");
    limited(1h).cancel();
    REQUIRE(log == "~a");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(CombiningCase, "it is cancelled just after its task ends") {
    likely("destroyed_frame",
           "A continuation that is already queued runs after with_timeout's frame has gone.");
    auto task = show("x", limited(1h));
    a.when_settled([&](const auto&) { task.cancel(); });
    a.resolve("1");
    REQUIRE(has_nothing_left());
    REQUIRE(log == "~a");
  }

  TEST_CASE_FIXTURE(CombiningCase, "one timeout inside another") {
    const auto outer_first = show("x", with_timeout(limited(1h), 10ms));
    loop.run();
    const auto inner_first = show("y", with_timeout(limited(10ms), 1h));
    loop.run();
    REQUIRE(log == "~a x!timed out ~a y!timed out");
    REQUIRE(elapsed_ms() == 20);
  }
}

#include "labs/common/testing/canary.h"
