// What scenarios cannot say: liveness, stop(), the other phases, watchers, and exceptions.

#include "event_loop.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/loop_case.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

Fd readable() { return Fd(check("eventfd", ::eventfd(1, 0))); }
Fd unreadable() { return Fd(check("eventfd", ::eventfd(0, 0))); }

auto throws(const std::string& message) {
  return [message](auto&&...) { throw std::runtime_error(message); };
}

TEST_SUITE("draining") {
  LOOP_CASE("nothing is called before run(), which can be called again") {
    likely("A callback is called before run(), or a second run() does not drain.");
    loop.queue_microtask(notes("micro"));
    loop.next_tick(notes("tick"));
    REQUIRE(log == "");
    loop.run();
    loop.next_tick(notes("again"));
    loop.run();
    REQUIRE(log == "tick micro again");
  }

  LOOP_CASE("dispatch() calls at once, and then drains") {
    likely("dispatch() does not call its callback at once, or does not drain after it.");
    loop.dispatch(notes_after("callback", [&] {
      loop.queue_microtask(notes("micro"));
      loop.next_tick(notes("tick"));
    }));
    REQUIRE(log == "callback tick micro");
  }

  LOOP_CASE("a chain of 100,000 ticks and microtasks does not use up the stack") {
    likely("The drain calls itself, or stops early. Drain in a loop.");
    int left = 100'000;
    std::function<void()> link = [&] {
      if (--left % 2 != 0) {
        loop.queue_microtask(link);
      } else if (left > 0) {
        loop.next_tick(link);
      }
    };
    loop.next_tick(link);
    loop.run();
    REQUIRE(left == 0);
  }

  LOOP_CASE("the drain goes on after an exception, and each run() throws the oldest one kept") {
    likely("An exception ends the drain, or the exceptions are not all kept, oldest first.");
    loop.dispatch(throws("first"));
    loop.next_tick(throws("second"));
    loop.queue_microtask(throws("third"));
    loop.queue_microtask(notes("micro"));
    REQUIRE(thrown_by([&] { loop.run(); }) == "first");
    REQUIRE(log == "micro");
    REQUIRE(thrown_by([&] { loop.run(); }) == "second");
    REQUIRE(thrown_by([&] { loop.run(); }) == "third");
    REQUIRE(thrown_by([&] { loop.run(); }) == "(nothing)");
  }
}

TEST_SUITE("liveness") {
  LOOP_CASE("it sleeps once for each timer, and ends after the last") {
    likely("waits_per_iteration",
           "An iteration does not wait exactly once, for Timers::timeout_ms(). See rule 2.");
    loop.set_timeout(10ms, notes("a"));
    loop.set_timeout(25ms, notes("b"));
    loop.run();
    REQUIRE(log == "a b");
    REQUIRE(timeouts() == "10 15");
  }

  LOOP_CASE("a timer that falls due during a pass waits for the next") {
    likely("clock_reread", "The clock is read again during a timers pass. See rule 5.");
    loop.set_timeout(10ms, [&] { clock.advance(5ms); });
    loop.set_timeout(12ms, [] {});
    loop.run();
    REQUIRE(timeouts() == "10 0");
  }

  LOOP_CASE("delays and periods are lab 09's, to the nanosecond and beyond an int") {
    likely("A delay is rounded or narrowed on its way to Timers. Pass it on as it is.");
    const Handle longest = loop.set_interval(Duration::max(), notes("longest"));
    loop.set_timeout(30 * 24h, notes_after("month", [&] { loop.clear(longest); }));
    loop.set_timeout(1ms + 2ns, notes("third"));
    loop.set_timeout(1ms + 1ns, notes("second"));
    loop.set_timeout(Duration::min(), notes("first"));
    loop.run();
    REQUIRE(log == "first second third month");
    REQUIRE(timeouts() == "1 1 2147483647 444516351");
  }

  LOOP_CASE("after a signal it sleeps only for the remainder") {
    likely("After an interrupted wait, the timeout is not worked out afresh.");
    loop.set_timeout(10ms, notes("fired"));
    poller->signal_after = 4ms;
    loop.run();
    REQUIRE(timeouts() == "10 6");
    REQUIRE(log == "fired");
  }

  LOOP_CASE("an unreferenced timer does not keep it alive, but fires if something else does") {
    likely("An unreferenced timer keeps the loop alive, or never fires. See rule 1.");
    loop.unref(loop.set_interval(10ms, [&] { note(std::to_string(elapsed_ms())); }));
    loop.run();
    REQUIRE(log == "");
    loop.set_timeout(25ms, notes("timeout"));
    loop.run();
    REQUIRE(log == "10 20 timeout");
  }

  LOOP_CASE("ref() and unref() set a flag, and do not count") {
    likely("ref_counted_twice",
           "ref() and unref() count their calls. Calling either twice must change nothing.");
    const Handle kept = loop.set_timeout(10ms, notes("kept"));
    loop.unref(kept);
    loop.unref(kept);
    loop.ref(kept);
    const Handle dropped = loop.set_timeout(20ms, notes("dropped"));
    loop.ref(dropped);
    loop.ref(dropped);
    loop.unref(dropped);
    loop.run();
    REQUIRE(log == "kept");
  }

  LOOP_CASE("unreferenced timers that have fired, or been cleared, count for nothing") {
    likely("A timer that has fired, or been cleared, is still counted as unreferenced.");
    loop.unref(loop.set_timeout(1ms, notes("fired")));
    const Handle cleared = loop.set_timeout(2ms, notes("cleared"));
    loop.unref(cleared);
    loop.clear(cleared);
    loop.set_timeout(10ms, notes("last"));
    loop.run();
    REQUIRE(log == "fired last");
  }

  LOOP_CASE("a handle that is no longer active does nothing") {
    likely("unref_of_inactive",
           "A handle that is not active is still acted on, so the count of referenced ones goes "
           "wrong.");
    const Handle old = loop.set_timeout(1ms, [] {});
    REQUIRE(loop.active(old));
    loop.run();
    loop.set_timeout(1ms, notes("fired"));
    for (const Handle stale : {old, Handle{}}) {
      REQUIRE_FALSE(loop.active(stale));
      loop.clear(stale);
      loop.ref(stale);
      loop.unref(stale);
    }
    loop.run();
    REQUIRE(log == "fired");
  }

  LOOP_CASE("stop() lets the iteration finish, and the next run() goes on") {
    likely("stop_flag",
           "The stop flag is looked at within an iteration, or is not reset when run() returns.");
    loop.set_timeout(10ms, notes_after("stop", [&] { loop.stop(); }));
    loop.set_timeout(10ms, notes("same-pass"));
    loop.set_timeout(20ms, notes("later"));
    loop.run();
    REQUIRE(log == "stop same-pass");
    loop.run();
    REQUIRE(log == "stop same-pass later");
  }

  LOOP_CASE("after stop(), run() only drains") {
    likely("first_pass_while_stopping",
           "The timers pass before the loop runs although the loop is stopping.");
    loop.set_timeout(1ms, notes("timer"));
    clock.advance(1ms);
    loop.next_tick(notes("tick"));
    loop.stop();
    loop.run();
    REQUIRE(log == "tick");
    loop.run();
    REQUIRE(log == "tick timer");
  }
}

TEST_SUITE("phases") {
  LOOP_CASE("an iteration is pending, idle, prepare, poll, check, timers") {
    loop.set_timeout(1ms, notes("timer"));
    loop.set_immediate(notes_after("check", [&] { clock.advance(1ms); }));
    loop.unref(loop.on_prepare(notes("prepare")));
    loop.unref(loop.on_idle(notes("idle")));
    loop.defer(notes("pending"));
    loop.run();
    REQUIRE(log == "pending idle prepare check timer");
    REQUIRE(timeouts() == "0");
  }

  LOOP_CASE("it drains after each pending, idle and prepare callback") {
    likely("dispatch_bypassed",
           "A callback is called without dispatch(), so no drain follows it. See rule 3.");
    const auto ticks = [&](const std::string& word) {
      return notes_after(word, [&] { loop.next_tick(notes("tick")); });
    };
    loop.defer(ticks("a"));
    loop.defer(ticks("b"));
    loop.unref(loop.on_idle(ticks("c")));
    loop.unref(loop.on_idle(ticks("d")));
    loop.unref(loop.on_prepare(ticks("e")));
    loop.unref(loop.on_prepare(ticks("f")));
    loop.run();
    REQUIRE(log == "a tick b tick c tick d tick e tick f tick");
  }

  LOOP_CASE("a chain of 5,000 ticks, or of microtasks, keeps everything else waiting") {
    likely("The drain gives way to other work after some number of callbacks. See rule 3.");
    for (const bool of_ticks : {true, false}) {
      const auto queue = [&](bool tick, Callback callback) {
        tick ? loop.next_tick(std::move(callback)) : loop.queue_microtask(std::move(callback));
      };
      int left = 5000;
      std::function<void()> link = [&] { --left > 0 ? queue(of_ticks, link) : note("chain"); };
      loop.set_timeout(1ms, notes("timer"));
      loop.set_immediate(notes("check"));
      loop.defer([&] {
        clock.advance(1s);
        queue(of_ticks, [&] { link(), queue(!of_ticks, notes("other")); });
      });
      loop.defer(notes("pending"));
      loop.run();
      REQUIRE(std::exchange(log, "") == "chain other pending check timer");
    }
  }

  LOOP_CASE("pending runs once before poll, and at most 8 more times after it") {
    likely("pending_rounds",
           "The pending phase runs the wrong number of rounds. A round runs only what was there "
           "when it began. One comes first, and up to 8 after poll.");
    int count = 0;
    std::function<void()> again = [&] {
      note(std::to_string(++count));
      if (count < 11) {
        loop.defer(again);
      }
    };
    loop.defer(again);
    loop.unref(loop.on_prepare(notes("prepare")));
    loop.set_immediate(notes("check"));
    loop.run();
    REQUIRE(log == "1 prepare 2 3 4 5 6 7 8 9 check 10 prepare 11");
  }

  LOOP_CASE("an idle hook or a pending callback keeps it from sleeping; a prepare hook does not") {
    likely("cleared_hook_counts",
           "The wrong hooks keep the loop awake or alive. See rules 1 and 2: one that has been "
           "cleared counts for neither.");
    loop.set_timeout(10ms, [] {});
    Handle idle;
    idle = loop.on_idle([&, count = 0] mutable {
      if (++count == 3) {
        loop.clear(idle);
        loop.defer([] {});
      }
    });
    loop.unref(loop.on_prepare([] {}));
    loop.run();
    REQUIRE(timeouts() == "0 0 0 10");
  }

  LOOP_CASE("it does not sleep once it is stopping, or when nothing referenced is left") {
    likely("zero_timeout_cases",
           "The loop sleeps when it is about to end. See the first two cases of rule 2.");
    const Handle timer = loop.set_timeout(10ms, notes("timer"));
    loop.defer([&] { loop.stop(); });
    loop.run();
    loop.defer([&] { loop.unref(timer); });
    loop.run();
    REQUIRE(timeouts() == "0 0");
    REQUIRE(log == "");
  }

  LOOP_CASE("what a prepare hook sets is not slept through") {
    likely("timeout_too_early", "The timeout is worked out before the hooks have run. See rule 2.");
    loop.set_timeout(10ms, [] {});
    Handle hook;
    hook = loop.on_prepare([&] {
      loop.clear(hook);
      loop.set_timeout(3ms, [] {});
    });
    loop.run();
    REQUIRE(timeouts() == "3 7");
  }

  LOOP_CASE(
      "in its own callback a hook or interval is active, but an immediate or timeout is not") {
    likely("immediate_still_active",
           "active() is wrong inside a handle's own callback. Take an immediate out of the loop "
           "before you call it.");
    std::array<Handle, 4> handles;
    const auto reports = [&](std::size_t which) {
      return [&, which] {
        note(loop.active(handles.at(which)) ? "yes" : "no");
        loop.clear(handles.at(which));
      };
    };
    handles = {loop.on_idle(reports(0)), loop.set_immediate(reports(1)),
               loop.set_interval(1ms, reports(2)), loop.set_timeout(2ms, reports(3))};
    loop.run();
    REQUIRE(log == "yes no yes no");
  }

  LOOP_CASE("an unreferenced immediate neither keeps it alive nor keeps it awake") {
    likely("unreferenced_immediate",
           "An unreferenced immediate keeps the loop alive or awake, or is still counted after it "
           "has run. See rule 2.");
    loop.unref(loop.set_immediate([&] { note("immediate-at-" + std::to_string(elapsed_ms())); }));
    loop.run();
    REQUIRE(log == "");
    loop.set_timeout(10ms, notes("first"));
    loop.set_timeout(20ms, notes("second"));
    loop.run();
    REQUIRE(log == "immediate-at-10 first second");
  }

  LOOP_CASE("a hook clears itself and the next, and adds one that waits an iteration") {
    likely("hook_lifetime",
           "A running hook is destroyed, a cleared one still counts, or a new one runs too soon. "
           "See rules 4 and 7.");
    Handle first;
    Handle second;
    Handle added;
    first = loop.on_idle(notes_after("first", [&] {
      loop.clear(first);
      loop.clear(second);
      added = loop.on_idle(notes_after("added", [&] { loop.clear(added); }));
    }));
    second = loop.on_idle(notes("second"));
    loop.unref(loop.on_prepare(notes("prepare")));
    REQUIRE(loop.active(second));
    loop.run();
    REQUIRE(log == "first prepare added prepare");
    REQUIRE_FALSE(loop.active(second));
  }

  LOOP_CASE("handles of different kinds are not mistaken for each other") {
    likely("handle_kind_ignored",
           "A handle is told from another by its number alone. Look at its kind as well.");
    const Handle immediate = loop.set_immediate(notes("immediate"));
    loop.set_timeout(1ms, notes("timer"));
    REQUIRE(loop.active(immediate));
    loop.clear(immediate);
    loop.clear(loop.on_prepare(notes("prepare")));
    loop.run();
    REQUIRE(log == "timer");
  }
}

TEST_SUITE("watchers") {
  LOOP_CASE("a handler hears what is ready, in each iteration, until it is closed") {
    likely(
        "A handler is not told what is ready in each iteration, or is still told after it is "
        "closed.");
    SocketPair pair = nonblocking_pair();
    put(pair.client, "x");
    Handle self;
    self = loop.watch(std::move(pair.server), kReadable, [&, turn = 0](Events events) mutable {
      note(events == kReadable ? "readable" : events == kWritable ? "writable" : "both");
      if (++turn == 2) {
        loop.modify(self, kReadable | kWritable);
      } else if (turn == 3) {
        loop.modify(self, kWritable);
      } else if (turn == 4) {
        loop.close(self);
      }
    });
    loop.run();
    REQUIRE(log == "readable readable both writable");
  }

  LOOP_CASE("poll comes after prepare, and before pending, check and close") {
    likely("phase_order",
           "The poll phase is in the wrong place. Compare run() with the list of phases.");
    Handle self;
    self = loop.watch(readable(), kReadable, notes_after("poll", [&] {
                        loop.close(self, notes("close"));
                        loop.set_immediate(notes("check"));
                        loop.defer(notes("pending"));
                      }));
    loop.unref(loop.on_prepare(notes("prepare")));
    loop.run();
    REQUIRE(log == "prepare poll pending check close");
  }

  LOOP_CASE("a watcher keeps it alive, and asleep with no timeout, unless unreferenced") {
    likely("watcher_liveness",
           "A watcher does not keep the loop alive as other handles do, or the timeout is not -1 "
           "with no timers. See rules 1 and 2.");
    const Handle watcher = loop.watch(unreadable(), kReadable, notes("ready"));
    loop.unref(watcher);
    loop.run();
    REQUIRE(timeouts() == "");
    loop.ref(watcher);
    thrown_by([&] { loop.run(); });  // The test's poller throws rather than sleep for ever.
    REQUIRE(timeouts() == "-1");
  }

  LOOP_CASE("with no events it hears nothing, not even a hang-up; later, only what it asks for") {
    SocketPair pair = nonblocking_pair();
    pair.client.close();
    Handle self;
    self = loop.watch(std::move(pair.server), kReadable, [&](Events events) {
      note(events == kWritable ? "writable" : "more-than-it-asked-for");
      loop.clear(self);
    });
    loop.modify(self, 0);
    loop.set_timeout(10ms, notes_after("timer", [&] { loop.modify(self, kWritable); }));
    loop.run();
    REQUIRE(log == "timer writable");
  }

  LOOP_CASE("modify() takes effect within the batch") {
    likely("A handler gets an event that it stopped asking for earlier in the same batch.");
    Handle first;
    Handle second;
    first = loop.watch(readable(), kReadable, notes_after("first", [&] {
                         loop.close(first);
                         loop.modify(second, 0);
                         loop.unref(second);
                       }));
    second = loop.watch(readable(), kReadable, notes("second"));
    loop.run();
    REQUIRE(log == "first");
  }

  LOOP_CASE("a handler watches 300 more descriptors, and then uses its own captures") {
    likely("handler_lifetime",
           "A running handler is moved or destroyed, when a container grows or when it is closed.");
    Handle self;
    self = loop.watch(readable(), kReadable, notes_after("done", [&] {
                        for (int i = 0; i < 300; ++i) {
                          loop.unref(loop.watch(unreadable(), kReadable, [](Events) {}));
                        }
                        loop.close(self);
                      }));
    loop.run();
    REQUIRE(log == "done");
  }

  TEST_CASE_FIXTURE(VirtualLoop, "a descriptor that the poller refuses leaves nothing behind") {
    likely("watcher_recorded_early",
           "A watcher is recorded although the poller refused it. Tell the poller first.");
    const int file = check("open", ::open("/dev/null", O_RDONLY));
    REQUIRE(thrown_by([&] { loop.watch(Fd(file), kReadable, notes("ready")); }) != "(nothing)");
    const bool closed = ::fcntl(file, F_GETFD) < 0;
    REQUIRE(closed);
    loop.run();
    REQUIRE(timeouts() == "");
    Handle self;  // Its descriptor gets the same number.
    self = loop.watch(readable(), kReadable, notes_after("next", [&] { loop.clear(self); }));
    loop.run();
    REQUIRE(log == "next");
  }
}

TEST_SUITE("closing") {
  LOOP_CASE("the descriptor closes at once, and the handler lives until the close phase") {
    likely("close_phase",
           "close() does not close the descriptor at once, or does not keep the handler until the "
           "close phase.");
    SocketPair pair = nonblocking_pair();
    const Handle watcher =
        loop.watch(std::move(pair.server), kReadable,
                   [kept = on_destruction([&] { note("destroyed"); })](Events) {});
    loop.close(watcher);
    REQUIRE(at_end(pair.client));
    REQUIRE_FALSE(loop.active(watcher));
    loop.set_immediate(notes("check"));
    loop.run();
    REQUIRE(log == "check destroyed");
  }

  LOOP_CASE("an event for a closed descriptor does not reach the next one to get its number") {
    likely("stale_event",
           "An event for a closed descriptor reaches the next watcher to get its number. Tie each "
           "event to its watcher before any handler runs.");
    Handle first;
    Handle second;
    first = loop.watch(readable(), kReadable, notes_after("first", [&] {
                         loop.close(second);
                         loop.unref(loop.watch(unreadable(), kReadable, notes("newcomer")));
                         loop.close(first);
                       }));
    second = loop.watch(readable(), kReadable, notes("second"));
    loop.run();
    REQUIRE(log == "first");
  }

  LOOP_CASE("a closed watcher's handle does not reach the next one to get its descriptor") {
    likely("handle_is_descriptor",
           "A watcher's handle is just its descriptor's number, which is reused at once.");
    const Handle old = loop.watch(readable(), kReadable, notes("old"));
    loop.close(old, notes("closed"));
    Handle self;
    self = loop.watch(readable(), kReadable, notes_after("newcomer", [&] { loop.close(self); }));
    loop.modify(old, 0);
    loop.close(old, notes("closed-again"));
    loop.run();
    REQUIRE(log == "newcomer closed");
  }

  LOOP_CASE("the poller is told before the descriptor is closed") {
    likely("closed_before_removal",
           "The descriptor is closed before the poller is told. epoll forgets it by itself only if "
           "it has no duplicate.");
    Fd fd = readable();
    const Fd twin(check("dup", ::dup(fd.get())));  // epoll goes on reporting while this is open.
    loop.close(loop.watch(std::move(fd), kReadable, notes("ready")));
    loop.set_timeout(10ms, notes("timer"));
    loop.run();
    REQUIRE(log == "timer");
  }

  LOOP_CASE("it does not sleep while a watcher is waiting for the close phase") {
    likely("closing_liveness",
           "The loop sleeps or ends while a watcher waits for the close phase. Rules 1 and 2 apply "
           "even if there is no on_closed.");
    loop.close(loop.watch(unreadable(), kReadable, [](Events) {}));
    loop.set_timeout(10ms, [] {});
    loop.run();
    REQUIRE(timeouts() == "0 10");
  }

  LOOP_CASE("close() and modify() do nothing with other kinds of handle") {
    likely("handle_kind_ignored",
           "A handle is told from another by its number alone. Look at its kind as well.");
    const Handle watcher = loop.watch(unreadable(), kReadable, notes("ready"));
    loop.unref(watcher);
    for (const Handle other :
         {loop.set_immediate(notes("check")), loop.set_timeout(1ms, notes("timer"))}) {
      loop.modify(other, kWritable);
      loop.close(other, notes("closed"));
    }
    loop.run();
    REQUIRE(log == "check timer");
    REQUIRE(loop.active(watcher));
  }

  LOOP_CASE("an unreferenced watcher that has been closed counts for nothing") {
    likely("unreferenced_watcher_kept",
           "A watcher that has been closed is still counted as unreferenced.");
    const Handle watcher = loop.watch(unreadable(), kReadable, notes("ready"));
    loop.unref(watcher);
    loop.close(watcher, notes("closed"));
    loop.set_timeout(10ms, notes("timer"));
    loop.run();
    REQUIRE(log == "closed timer");
  }
}

TEST_SUITE("exceptions") {
  LOOP_CASE("in every phase, the rest of the iteration runs, and nothing runs twice") {
    const auto close_with = [&](Callback callback) {
      loop.close(loop.watch(unreadable(), 0, [](Events) {}), std::move(callback));
    };
    loop.defer(throws("pending"));
    loop.defer(notes("pending"));
    const Handle idle = loop.on_idle(throws("idle"));
    const Handle prepare = loop.on_prepare(throws("prepare"));
    const Handle first = loop.watch(readable(), kReadable, throws("poll"));
    const Handle second = loop.watch(readable(), kReadable, notes("poll"));
    loop.set_immediate(throws("check"));
    loop.set_immediate(notes_after("check", [&] { clock.advance(1ms); }));
    close_with(notes("close"));
    close_with(throws("close"));
    loop.set_timeout(1ms, throws("timers"));
    loop.set_timeout(1ms, notes("timers"));
    loop.set_timeout(2ms, notes("later"));

    REQUIRE(thrown_by([&] { loop.run(); }) == "pending");
    REQUIRE(log == "pending poll check close timers");
    for (const Handle handle : {idle, prepare, first, second}) {
      loop.clear(handle);
    }
    for (const std::string phase : {"idle", "prepare", "poll", "check", "close", "timers"}) {
      REQUIRE(thrown_by([&] { loop.run(); }) == phase);
    }
    loop.run();
    REQUIRE(log == "pending poll check close timers later");
  }

  LOOP_CASE("the ticks of a callback that throws are drained before the next callback") {
    likely("no_drain_after_throw", "dispatch() does not drain when the callback throws.");
    loop.set_immediate([&] {
      loop.next_tick(notes("tick"));
      throw std::runtime_error("oops");
    });
    loop.set_immediate(notes("next"));
    REQUIRE(thrown_by([&] { loop.run(); }) == "oops");
    REQUIRE(log == "tick next");
  }

  LOOP_CASE("it does not sleep with an exception kept") {
    likely("The loop sleeps with an exception kept. That counts as a stop().");
    loop.set_timeout(10ms, notes("timer"));
    loop.defer(throws("oops"));
    REQUIRE(thrown_by([&] { loop.run(); }) == "oops");
    REQUIRE(timeouts() == "0");
  }

  LOOP_CASE("while a second exception is kept, the next run() only drains and throws it") {
    likely(
        "exception_does_not_stop",
        "The loop runs on while a second exception is kept. It is stopping for as long as any is.");
    loop.set_immediate(throws("first"));
    loop.set_immediate(throws("second"));
    loop.set_timeout(10ms, notes("timer"));
    REQUIRE(thrown_by([&] { loop.run(); }) == "first");
    REQUIRE(thrown_by([&] { loop.run(); }) == "second");
    REQUIRE(log == "");
  }

  LOOP_CASE("the same exception, thrown again, is kept again") {
    likely("An exception is dropped because it is like another. Keep every one.");
    const std::exception_ptr same = std::make_exception_ptr(std::runtime_error("same"));
    for (int round = 0; round < 2; ++round) {
      loop.set_immediate([&] { std::rethrow_exception(same); });
      loop.set_immediate([&] { std::rethrow_exception(same); });
      for (const std::string wanted : {"same", "same", "(nothing)"}) {
        REQUIRE(thrown_by([&] { loop.run(); }) == wanted);
      }
    }
  }

  LOOP_CASE("what is thrown need not be a std::exception") {
    likely("catch_too_narrow",
           "Only std::exception is caught. Use catch (...), and std::current_exception().");
    struct Odd {};
    loop.set_immediate([] { throw Odd(); });
    loop.set_immediate(notes("next"));
    REQUIRE_THROWS_AS(loop.run(), Odd);
    REQUIRE(log == "next");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
