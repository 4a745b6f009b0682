#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "event_loop.h"
#include "labs/common/clock.h"
#include "labs/common/runtime/virtual_poller.h"
#include "labs/common/testing/story.h"
#include "poller.h"

namespace course::testing {

// A loop on which no time passes except when it would sleep, or the test moves the clock.
struct VirtualLoop : Story {
  explicit VirtualLoop(std::unique_ptr<Poller> real = epoll_poller())
      : poller(new VirtualPoller(std::move(real), clock)),
        loop(std::unique_ptr<Poller>(poller), clock) {}

  [[nodiscard]] long elapsed_ms() const {
    return (clock.now() - start) / std::chrono::milliseconds(1);
  }

  // What the loop has given the poller so far, such as "0 10 0".
  [[nodiscard]] std::string timeouts() const {
    Story story;
    for (const int timeout : poller->timeouts) {
      story.note(std::to_string(timeout));
    }
    return story.log;
  }

  ManualClock clock;
  Time start = clock.now();
  VirtualPoller* poller;  // owned by the loop
  EventLoop loop;
};

// A loop that runs only when the test says so.
struct SteppedLoop : VirtualLoop {
  // Some iterations, in which no time passes.
  void turn(int iterations = 4) {
    while (iterations-- > 0) {
      poller->waits_without_progress = 0;
      loop.set_immediate([this] { loop.stop(); });
      loop.run();
    }
  }

  void sleep(Duration span) {
    loop.set_timeout(span, [this] { loop.stop(); });
    loop.run();
    turn();
  }

  // Whether run() returns with no time having passed. It throws if it would sleep for ever.
  bool has_nothing_left() {
    const Time before = clock.now();
    loop.run();
    return clock.now() == before;
  }
};

template <typename Case>
void run_on_both_pollers() {
  for (const std::string name : {"epoll", "poll"}) {
    INFO("on the ", name, " poller");
    Case(name == "poll" ? poll_poller() : epoll_poller()).body();
  }
}

}  // namespace course::testing

// A test case whose body is a method of VirtualLoop, and is run once on each poller.
#define LOOP_CASE(title) LOOP_CASE_NAMED(DOCTEST_ANONYMOUS(LoopCase), title)
#define LOOP_CASE_NAMED(Name, title)                \
  struct Name : VirtualLoop {                       \
    using VirtualLoop::VirtualLoop;                 \
    void body();                                    \
  };                                                \
  TEST_CASE(title) { run_on_both_pollers<Name>(); } \
  void Name::body()
