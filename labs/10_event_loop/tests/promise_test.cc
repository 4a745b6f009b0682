#include "promise.h"

#include <doctest/doctest.h>

#include <exception>
#include <stdexcept>
#include <string>

#include "labs/common/callback.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/loop_case.h"

namespace course::testing {
namespace {

std::exception_ptr error(const char* message) {
  return std::make_exception_ptr(std::runtime_error(message));
}

// A continuation that notes the value, or the error's message.
auto shown_in(Story& story) {
  return [&story](const Outcome<int>& outcome) {
    story.note(outcome ? std::to_string(*outcome) : message_of(outcome.error()));
  };
}

TEST_SUITE("promises") {
  LOOP_CASE("continuations are microtasks, queued when it is settled, in the order given") {
    likely(
        "A continuation is called at once, or out of order. Each must be a microtask of its own.");
    const Promise<int> promise(loop);
    promise.when_settled(notes("a"));
    promise.when_settled(notes_after("b", [&] { promise.when_settled(notes("d")); }));
    loop.queue_microtask(notes("before"));
    promise.resolve(1);
    loop.queue_microtask(notes("after"));
    promise.when_settled(notes("c"));
    loop.next_tick(notes("tick"));
    REQUIRE(log == "");
    loop.run();
    REQUIRE(log == "tick before a b after c d");
  }

  LOOP_CASE("only the first outcome counts, and it outlives every Promise") {
    likely("A later outcome replaces the first, or the state goes with the last Promise.");
    {
      const Promise<int> promise(loop);
      promise.when_settled(shown_in(*this));
      promise.resolve(1);
      promise.resolve(2);
      promise.reject(error("late"));
      promise.when_settled(shown_in(*this));
    }
    loop.run();
    REQUIRE(log == "1 1");
  }

  LOOP_CASE("a value that is empty, or the same again, counts like any other") {
    likely("Whether it is settled is judged from the value. Only the first outcome counts.");
    const Promise<std::string> promise(loop);
    promise.then([&](const std::string& value) { note("[" + value + "]"); });
    promise.resolve("");
    promise.resolve("");
    promise.resolve("late");
    promise.reject(error("late"));
    promise.then([&](const std::string& value) { note("[" + value + "]"); });
    loop.run();
    REQUIRE(log == "[] []");
  }

  LOOP_CASE("a continuation that throws harms no other, among 3 or 5,000") {
    likely("Continuations share a microtask, or their exceptions are caught. Give each its own.");
    for (const int count : {3, 5000}) {
      const Promise<int> promise(loop);
      int called = 0;
      for (int i = 0; i < count; ++i) {
        promise.when_settled([&, i](const Outcome<int>&) {
          ++called;
          if (i == 0 || i == count - 2) {
            throw std::runtime_error(i == 0 ? "early" : "late");
          }
        });
      }
      promise.resolve(1);
      REQUIRE(thrown_by([&] { loop.run(); }) == "early");
      REQUIRE(called == count);
      REQUIRE(thrown_by([&] { loop.run(); }) == "late");
    }
  }

  LOOP_CASE("each link of a chain is one microtask, so two chains take turns") {
    likely("A link of a chain takes more or less than one microtask.");
    const Promise<int> promise(loop);
    promise.then(notes("a1")).then(notes("a2")).then(notes("a3"));
    promise.then(notes("b1")).then(notes("b2"));
    promise.resolve(1);
    loop.run();
    REQUIRE(log == "a1 b1 a2 b2 a3");
  }

  LOOP_CASE("then() passes on a value, or waits for a promise") {
    likely("result_not_settled",
           "then()'s promise is not settled with what the function returns or throws. "
           "settle_with() does that.");
    const Promise<int> first(loop);
    Promise<int> inner(loop);
    first.then([](int value) { return value + 1; })
        .then([&](int value) {
          note(std::to_string(value));
          return inner;
        })
        .when_settled(shown_in(*this));
    first.resolve(1);
    loop.run();
    REQUIRE(log == "2");
    inner.resolve(7);
    loop.run();
    REQUIRE(log == "2 7");
  }

  LOOP_CASE("an exception skips then(), and a value skips recover()") {
    likely("outcome_not_passed_on",
           "An outcome that a link does not handle is not passed on to its promise unchanged.");
    const Promise<int> promise(loop);
    promise.recover([](const std::exception_ptr&) { return -1; })
        .then([](int value) -> int { throw std::runtime_error("threw-" + std::to_string(value)); })
        .then([](int) { return -2; })
        .recover([&](const std::exception_ptr& thrown) {
          note(message_of(thrown));
          return 5;
        })
        .when_settled(shown_in(*this));
    promise.resolve(1);
    loop.run();
    REQUIRE(log == "threw-1 5");
  }

  LOOP_CASE("recover() passes on what its function throws, or waits for a promise") {
    likely("settle_with_bypassed",
           "recover() does not call its function through settle_with(), as then() does.");
    const Promise<int> promise(loop);
    Promise<int> inner(loop);
    promise.recover([](const std::exception_ptr&) -> int { throw std::runtime_error("second"); })
        .recover([&](const std::exception_ptr& thrown) {
          note(message_of(thrown));
          return inner;
        })
        .when_settled(shown_in(*this));
    promise.reject(error("first"));
    inner.resolve(3);
    loop.run();
    REQUIRE(log == "second 3");
  }

  LOOP_CASE("a rejection that nobody heeds comes out of run(), once") {
    likely("unhandled_rejection",
           "An unhandled rejection does not come out of run() exactly once. On a rejection, defer "
           "a look at whether it has been heeded. then() heeds it, and passes it on.");
    const Promise<int> promise(loop);
    promise.then(notes("skipped")).then(notes("skipped"));
    promise.reject(error("unheeded"));
    REQUIRE(thrown_by([&] { loop.run(); }) == "unheeded");
    REQUIRE(thrown_by([&] { loop.run(); }) == "(nothing)");
    REQUIRE(log == "");
  }

  LOOP_CASE("promises that are rejected with the same exception are judged one by one") {
    likely("A rejection is dropped because another promise had the same exception.");
    const std::exception_ptr same = error("same");
    for (int round = 0; round < 2; ++round) {
      const Promise<int> heeded(loop);
      Promise<int>(loop).reject(same);
      heeded.reject(same);
      Promise<int>(loop).reject(same);
      heeded.when_settled([](const Outcome<int>&) {});
      for (const std::string wanted : {"same", "same", "(nothing)"}) {
        REQUIRE(thrown_by([&] { loop.run(); }) == wanted);
      }
    }
  }

  LOOP_CASE("what then() throws need not be a std::exception, and may be heeded until pending") {
    likely("A rejection is judged before the next pending phase, or its exception is replaced.");
    struct Odd {};
    const Promise<int> first(loop);
    const Promise<int> second = first.then([](int) -> int { throw Odd(); });
    loop.set_immediate([&] { first.resolve(1); });
    loop.set_immediate([&] {
      second.recover([&](const std::exception_ptr& thrown) -> int {
        note("heeded");
        std::rethrow_exception(thrown);
      });
    });
    REQUIRE_THROWS_AS(loop.run(), Odd);
    REQUIRE(log == "heeded");
    REQUIRE_NOTHROW(loop.run());
  }

  LOOP_CASE("a continuation given in a later microtask is in time to heed it, but not in a hook") {
    likely("rejection_judged_early",
           "Whether a rejection has been heeded is decided before or after the pending phase, and "
           "not in it.");
    const Promise<int> promise(loop);
    promise.reject(error("heeded"));
    loop.queue_microtask([&] { promise.when_settled(shown_in(*this)); });
    REQUIRE(thrown_by([&] { loop.run(); }) == "(nothing)");
    REQUIRE(log == "heeded");

    const Promise<int> other(loop);
    other.reject(error("too-late"));
    loop.unref(loop.on_idle([&] { other.when_settled([](const Outcome<int>&) {}); }));
    REQUIRE(thrown_by([&] { loop.run(); }) == "too-late");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
