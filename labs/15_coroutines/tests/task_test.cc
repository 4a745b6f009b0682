#include "task.h"

#include <doctest/doctest.h>

#include <coroutine>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "labs/15_coroutines/tests/coroutine_case.h"

using namespace course;
using namespace course::testing;

namespace {

// The tests of task 1 suspend at this, and resume by hand. So they do not need task 2.
struct Gate {
  struct Awaiter : std::suspend_always {
    explicit Awaiter(Gate& gate) : gate(&gate) {}
    void await_suspend(std::coroutine_handle<> frame) const { gate->waiting = frame; }
    Gate* gate;
  };
  Awaiter pass() { return Awaiter(*this); }
  void open() { std::exchange(waiting, nullptr).resume(); }
  std::coroutine_handle<> waiting;
};

// The `parameter` of these coroutines lives in the frame, so it shows when that is destroyed.
struct TaskCase : CoroutineCase {
  static Task<std::string> returns(std::string value, std::shared_ptr<void> parameter = {}) {
    co_return value;
  }

  static Task<std::string> throws(const char* message, std::shared_ptr<void> parameter = {}) {
    throw std::runtime_error(message);
    co_return "";
  }

  Task<std::string> waits(Gate& at, std::string name, std::shared_ptr<void> parameter = {}) {
    const auto local = witness(name);
    note(name + "1");
    co_await at.pass();
    note(name + "2");
    if (name == "bad") {
      throw std::runtime_error("late");
    }
    co_return name;
  }

  Task<> counts(std::string name, int times) {
    for (int i = 1; i <= times; ++i) {
      co_await resolved(i);
      note(name + std::to_string(i));
    }
  }

  Task<std::string> calls(std::string name, Text promise) {
    const auto local = witness(name);
    const std::string value = co_await relay("inner", promise);
    co_return value + "!";
  }

  Gate gate;
  Text promise{loop};
};

}  // namespace

TEST_SUITE("task_results") {
  TEST_CASE_FIXTURE(TaskCase, "a coroutine runs at once, until it suspends") {
    likely("A coroutine must begin inside the call, so initial_suspend() must not suspend.");
    const auto task = waits(gate, "a");
    note("back");
    REQUIRE(log == "a1 back");
  }

  TEST_CASE_FIXTURE(TaskCase, "the promise gets the value of a coroutine that never suspends") {
    likely("ended_frame",
           "A coroutine can end before its caller has the Task. promise() must still work then.");
    const auto task = returns("a value that is too long to fit inside a string");
    report("a", task.promise());
    loop.run();
    REQUIRE(log == "a=a value that is too long to fit inside a string");
  }

  TEST_CASE_FIXTURE(TaskCase, "the promise is settled when the coroutine ends, and not before") {
    const auto task = waits(gate, "a");
    report("x", task.promise());
    loop.run();
    REQUIRE(log == "a1");
    gate.open();
    report("y", task.promise());
    loop.run();
    REQUIRE(log == "a1 a2 ~a x=a y=a");
  }

  TEST_CASE_FIXTURE(TaskCase, "a Task<> that reaches its end resolves its promise") {
    const auto nothing = [] -> Task<> { co_return; };
    const Task<> task = nothing();
    task.promise().when_settled(
        [&](const Outcome<Nothing>& outcome) { note(outcome ? "resolved" : "rejected"); });
    loop.run();
    REQUIRE(log == "resolved");
  }

  TEST_CASE_FIXTURE(TaskCase, "an exception goes to the promise, and not to the caller") {
    likely("lost_exception",
           "unhandled_exception() must reject the promise with the current exception.");
    const auto early = throws("early");
    const auto late = waits(gate, "bad");
    report("x", early.promise());
    report("y", late.promise());
    gate.open();
    loop.run();
    REQUIRE(log == "bad1 bad2 ~bad x!early y!late");
  }

  TEST_CASE_FIXTURE(TaskCase, "an exception need not be a std::exception") {
    likely(kAnyType);
    const auto fails = [] -> Task<std::string> {
      throw 7;
      co_return "";
    };
    REQUIRE(throws_an_int(fails()));
  }

  TEST_CASE_FIXTURE(TaskCase, "run() throws an exception that nobody is waiting for") {
    likely("lost_exception",
           "An exception is lost. Reject the promise even if the Task is detached or gone, and add "
           "no continuation of your own. Lab 10 then reports the unhandled rejection.");
    const auto kept = throws("kept");
    REQUIRE(thrown_by_run() == "kept");
    throws("cancelled").cancel();
    REQUIRE(thrown_by_run() == "cancelled");
    throws("detached").detach();
    REQUIRE(thrown_by_run() == "detached");
    waits(gate, "bad").detach();
    gate.open();
    REQUIRE(thrown_by_run() == "late");
    REQUIRE(thrown_by_run() == "(nothing)");
  }
}

TEST_SUITE("task_ownership") {
  TEST_CASE_FIXTURE(TaskCase, "destroying a Task destroys its suspended frame") {
    likely("frame_leaked", "cancel() must call destroy() on the frame, if there is one.");
    {
      const auto task = waits(gate, "a", witness("frame"));
      report("x", task.promise());
    }
    REQUIRE(log == "a1 ~a ~frame");
    loop.run();
    REQUIRE(log == "a1 ~a ~frame");
  }

  TEST_CASE_FIXTURE(TaskCase,
                    "destroying a Task destroys the frame of a coroutine that has ended") {
    likely("frame_leaked", "A frame that has stopped at final_suspend() must still be destroyed.");
    {
      const auto task = returns("", witness("returned"));
    }
    REQUIRE(log == "~returned");
    {
      const auto task = throws("oops", witness("threw"));
      report("x", task.promise());
    }
    loop.run();
    REQUIRE(log == "~returned ~threw x!oops");
  }

  TEST_CASE_FIXTURE(TaskCase, "cancel() leaves the Task empty, so the frame is destroyed once") {
    auto task = waits(gate, "a", witness("frame"));
    task.cancel();
    REQUIRE(log == "a1 ~a ~frame");
    task.cancel();
    Task<std::string>().cancel();
    REQUIRE(log == "a1 ~a ~frame");
  }

  TEST_CASE_FIXTURE(TaskCase, "a move hands the frame over") {
    likely("After a move, exactly one Task must own the frame. Leave the other one empty.");
    std::vector<Task<std::string>> tasks;
    {
      auto task = waits(gate, "a");
      tasks.push_back(std::move(task));
    }
    tasks.resize(100);
    REQUIRE(log == "a1");
    gate.open();
    report("x", tasks[0].promise());
    loop.run();
    REQUIRE(log == "a1 a2 ~a x=a");
  }

  TEST_CASE_FIXTURE(TaskCase, "an assignment cancels the coroutine that the Task had") {
    likely("frame_leaked",
           "An assignment must destroy the old frame at once, and leave the other Task empty.");
    Gate second;
    auto task = waits(gate, "a");
    auto other = waits(second, "b");
    task = std::move(other);
    REQUIRE(log == "a1 b1 ~a");
    other = {};
    REQUIRE(log == "a1 b1 ~a");
    task = {};
    REQUIRE(log == "a1 b1 ~a ~b");
  }

  TEST_CASE_FIXTURE(TaskCase, "a detached coroutine goes on, and its frame goes when it ends") {
    likely("frame_leaked",
           "Nobody will destroy a detached frame, so it must not suspend in final_suspend().");
    {
      auto task = waits(gate, "a", witness("frame"));
      report("x", task.promise());
      task.detach();
    }
    REQUIRE(log == "a1");
    gate.open();
    REQUIRE(log == "a1 a2 ~a ~frame");
    loop.run();
    REQUIRE(log == "a1 a2 ~a ~frame x=a");
  }

  TEST_CASE_FIXTURE(TaskCase, "the frame of a detached coroutine goes when it throws") {
    likely("frame_leaked", "A detached frame must be destroyed however its coroutine ends.");
    auto task = waits(gate, "bad", witness("frame"));
    report("x", task.promise());
    task.detach();
    gate.open();
    loop.run();
    REQUIRE(log == "bad1 bad2 ~bad ~frame x!late");
  }

  TEST_CASE_FIXTURE(TaskCase, "detaching a coroutine that has ended destroys its frame") {
    likely("frame_leaked",
           "This coroutine is already past final_suspend(), so detach() must destroy the frame.");
    auto task = returns("", witness("frame"));
    task.detach();
    REQUIRE(log == "~frame");
  }
}

TEST_SUITE("awaiting") {
  TEST_CASE_FIXTURE(TaskCase, "a coroutine gets the value of a promise that is resolved later") {
    likely("The continuation must keep the outcome for await_resume(), and resume the coroutine.");
    const auto task = show("a", promise);
    loop.run();
    promise.resolve("1");
    note("resolved");
    loop.run();
    REQUIRE(log == "resolved a=1");
  }

  TEST_CASE_FIXTURE(TaskCase, "a promise that is already settled still suspends the coroutine") {
    likely("continues_at_once", "Every co_await must suspend, and resume in a microtask.");
    const auto a = counts("a", 2);
    const auto b = counts("b", 2);
    note("main");
    loop.run();
    REQUIRE(log == "main a1 b1 a2 b2");
  }

  TEST_CASE_FIXTURE(TaskCase, "a rejection is thrown at the co_await, and only there") {
    likely("lost_exception", "await_resume() must rethrow the exception of a rejected promise.");
    const auto before = show("a", promise);
    promise.reject(error("oops"));
    const auto after = show("b", promise);
    REQUIRE(thrown_by_run() == "(nothing)");
    REQUIRE(log == "a!oops b!oops");
  }

  TEST_CASE_FIXTURE(TaskCase, "every coroutine that awaits a promise gets the whole value") {
    likely("All the waiters share one outcome. Copy its value, and do not move it.");
    const auto a = show("a", promise);
    const auto b = show("b", promise);
    promise.resolve("too long to fit inside a string");
    loop.run();
    REQUIRE(log == "a=too long to fit inside a string b=too long to fit inside a string");
  }

  TEST_CASE_FIXTURE(TaskCase, "a value passes up through coroutines that await each other") {
    const auto task = show("a", calls("outer", promise));
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "~inner ~outer a=1!");
  }

  TEST_CASE_FIXTURE(TaskCase, "an exception passes up through coroutines that await each other") {
    likely("lost_exception", "await_resume() must rethrow the exception of a rejected promise.");
    const auto task = show("a", calls("outer", promise));
    promise.reject(error("oops"));
    REQUIRE(thrown_by_run() == "(nothing)");
    REQUIRE(log == "~inner ~outer a!oops");
  }

  TEST_CASE_FIXTURE(TaskCase, "a rejection need not be a std::exception") {
    likely(kAnyType);
    promise.reject(std::make_exception_ptr(7));
    REQUIRE(throws_an_int(relay("a", promise)));
  }

  TEST_CASE_FIXTURE(TaskCase, "a detached coroutine ends, and frees its frame, inside resume()") {
    likely("used_after_resume",
           "resume() may destroy the awaiter. Do not touch its members after that call.");
    show("a", promise).detach();
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "a=1");
  }
}

TEST_SUITE("cancelled_waits") {
  TEST_CASE_FIXTURE(TaskCase, "the promise is settled after its waiter was cancelled") {
    auto a = show("a", promise);
    const auto b = show("b", promise);
    a.cancel();
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "b=1");
  }

  TEST_CASE_FIXTURE(TaskCase, "a waiter is cancelled when its microtask is already queued") {
    auto a = show("a", promise);
    promise.resolve("1");
    auto b = show("b", promise);
    a.cancel();
    b.cancel();
    loop.run();
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(TaskCase, "an earlier continuation of the same promise cancels the waiter") {
    Task<> a;
    promise.when_settled([&](const auto&) { a = show("new", Text(loop)); });
    a = show("old", promise);
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(TaskCase, "new coroutines get the memory of cancelled ones") {
    likely("address_reused", kReused);
    for (int i = 0; i < 500; ++i) {
      show("old", promise).cancel();
    }
    allow_reuse_of_memory();
    std::vector<Task<>> tasks(500);
    for (Task<>& each : tasks) {
      each = show("new", Text(loop));
    }
    promise.resolve("1");
    loop.run();
    REQUIRE(log.empty());
  }

  TEST_CASE_FIXTURE(TaskCase, "a rejection that a cancelled coroutine waited for is handled") {
    show("a", promise).cancel();
    promise.reject(error("oops"));
    REQUIRE(thrown_by_run() == "(nothing)");
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(TaskCase, "cancelling a coroutine cancels the one that it called") {
    auto task = calls("outer", promise);
    task.cancel();
    REQUIRE(log == "~inner ~outer");
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "~inner ~outer");
  }

  TEST_CASE_FIXTURE(TaskCase, "the caller is cancelled just after the one that it called ends") {
    auto task = calls("outer", promise);
    report("x", task.promise());
    promise.when_settled([&](const auto&) { task.cancel(); });
    promise.resolve("1");
    loop.run();
    REQUIRE(log == "~inner ~outer");
  }
}

#include "labs/common/testing/canary.h"
