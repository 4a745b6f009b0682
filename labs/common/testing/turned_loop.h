#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <utility>

#include "event_loop.h"
#include "labs/common/clock.h"
#include "labs/common/runtime/virtual_poller.h"

namespace course::testing {

// What a step throws from inside a callback.
struct Thrown : std::runtime_error {
  Thrown() : std::runtime_error("thrown by a step") {}
};

// A model's loop. It runs only when it is told to, and its clock moves only in sleep().
struct TurnedLoop {
  // One iteration; or more, if an exception cuts that short.
  void turn() {
    run_until([this](Callback wake) { loop.set_immediate(std::move(wake)); });
  }

  void sleep(long ms) {
    run_until(
        [&](Callback wake) { loop.set_timeout(std::chrono::milliseconds(ms), std::move(wake)); });
  }

  // Whether anything keeps it alive. Finding out takes a millisecond.
  bool is_alive() {
    bool fired = false;
    const Handle probe = loop.set_timeout(std::chrono::milliseconds(1), [&] {
      fired = true;
      loop.stop();
    });
    loop.unref(probe);
    poller->waits_without_progress = 0;
    loop.run();
    loop.clear(probe);
    return fired;
  }

  template <typename Arm>
  void run_until(Arm arm) {
    bool woke = false;
    arm([&] {
      woke = true;
      loop.stop();
    });
    poller->waits_without_progress = 0;
    for (bool threw = true; threw || !woke;) {
      try {
        if (woke) {
          loop.stop();  // So that it only throws the next that it has kept.
        }
        loop.run();
        threw = false;
      } catch (const Thrown&) {
        threw = true;
        ++thrown;
      }
    }
  }

  long thrown = 0;  // how many have come out of run()
  ManualClock clock;
  VirtualPoller* poller = new VirtualPoller(epoll_poller(), clock);  // owned by the loop
  EventLoop loop{std::unique_ptr<Poller>(poller), clock};
};

}  // namespace course::testing
