#include <doctest/doctest.h>

#include <chrono>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cache.h"
#include "coalescer.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/loop_case.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

Answer failure(const char* why) {
  return std::unexpected(std::make_exception_ptr(std::runtime_error(why)));
}

// A backend that answers when the test says so. The story has "load:KEY" and "WAITER=ANSWER".
struct Backend : VirtualLoop {
  Loader loader() {
    return [this](const std::string& key, Deliver deliver) {
      note("load:" + key);
      loads.push_back(std::move(deliver));
    };
  }

  Waiter waiter(const std::string& name, Callback afterwards = [] {}) {
    return [this, name, then = std::move(afterwards)](const Answer& answer) mutable {
      note(name + "=" + (answer ? *answer : "(" + message_of(answer.error()) + ")"));
      then();
    };
  }

  void deliver(std::size_t load, Answer answer) {
    REQUIRE_MESSAGE(load < loads.size(), "a load is missing from: ", log);
    const Deliver copy = loads[load];  // The call may add to `loads`.
    copy(std::move(answer));
  }

  void drain() {
    loop.stop();
    loop.run();
  }

  void sleep(Duration span) {
    loop.set_timeout(span, [this] { loop.stop(); });
    loop.run();
  }

  std::vector<Deliver> loads;
};

struct Flights : Backend {
  Coalescer coalescer{loop, loader(), 100ms};
};

TEST_SUITE("one_load") {
  TEST_CASE_FIXTURE(Flights, "callers of one key share a load, and hear in ticks, in order") {
    for (const char* name : {"a", "b", "c"}) {
      coalescer.get("x", waiter(name));
    }
    REQUIRE(coalescer.flights() == 1);
    loop.queue_microtask(notes("micro"));
    deliver(0, "1");
    REQUIRE(log == "load:x");
    REQUIRE(coalescer.flights() == 0);
    drain();
    REQUIRE(log == "load:x a=1 b=1 c=1 micro");
  }

  TEST_CASE_FIXTURE(Flights, "keys do not wait for each other, or get each other's answers") {
    likely("Different keys share a flight.");
    coalescer.get("x", waiter("a"));
    coalescer.get("y", waiter("b"));
    coalescer.get("x", waiter("c"));
    deliver(1, "Y");
    drain();
    deliver(0, "X");
    drain();
    REQUIRE(log == "load:x load:y b=Y a=X c=X");
  }

  TEST_CASE_FIXTURE(Flights, "an error reaches every waiter, and no answer is remembered") {
    likely("An error misses a waiter, or a flight is kept after it has ended.");
    coalescer.get("x", waiter("a"));
    coalescer.get("x", waiter("b"));
    deliver(0, failure("down"));
    coalescer.get("x", waiter("c"));
    deliver(1, "1");
    coalescer.get("x", waiter("d"));
    drain();
    REQUIRE(log == "load:x load:x load:x a=(down) b=(down) c=1");
  }

  TEST_CASE_FIXTURE(Flights, "loaded is emitted as a flight ends with a value") {
    likely("emit_timing",
           "`loaded` is emitted after deliver has returned, for an error, or not at all.");
    coalescer.events().on("loaded", [&](const std::string& key, const std::string& value) {
      note("loaded:" + key + ":" + value);
    });
    coalescer.get("x", waiter("a"));
    coalescer.get("y", waiter("b"));
    deliver(0, "1");
    deliver(1, failure("down"));
    REQUIRE(log == "load:x load:y loaded:x:1");
  }
}

TEST_SUITE("unruly_callers") {
  TEST_CASE_FIXTURE(Flights, "a waiter that asks again gets a new flight") {
    likely("The flight is still joinable when its waiters hear of its end.");
    coalescer.get("x", waiter("a", [&] { coalescer.get("x", waiter("again")); }));
    coalescer.get("x", waiter("b"));
    deliver(0, "1");
    drain();
    deliver(1, "2");
    drain();
    REQUIRE(log == "load:x a=1 load:x b=1 again=2");
  }

  TEST_CASE_FIXTURE(Flights, "so does a listener") {
    likely("The flight is still joinable when `loaded` is emitted.");
    coalescer.events().once("loaded", [&](const std::string& key, const std::string&) {
      coalescer.get(key, waiter("again"));
    });
    coalescer.get("x", waiter("a"));
    deliver(0, "1");
    deliver(1, "2");
    drain();
    REQUIRE(log == "load:x load:x a=1 again=2");
  }

  TEST_CASE_FIXTURE(Flights, "a waiter that throws harms neither the others nor the key") {
    likely("waiters_share_a_tick",
           "Several waiters run in one tick, so one that throws stops the rest.");
    coalescer.get("x", waiter("a", [] { throw std::runtime_error("oops"); }));
    coalescer.get("x", waiter("b"));
    deliver(0, "1");
    REQUIRE(thrown_by([&] { drain(); }) == "oops");
    coalescer.get("x", waiter("c"));
    REQUIRE(log == "load:x a=1 b=1 load:x");
  }

  TEST_CASE_FIXTURE(Flights, "a listener that throws harms neither the waiters nor the loader") {
    likely("emit_throws",
           "A listener's exception reaches the loader, or loses the waiters. Queue their ticks "
           "first, catch around the emit, and throw again in a tick.");
    coalescer.events().on(
        "loaded", [](const std::string&, const std::string&) { throw std::runtime_error("oops"); });
    coalescer.get("x", waiter("a"));
    REQUIRE(thrown_by([&] { deliver(0, "1"); }) == "(nothing)");
    REQUIRE(thrown_by([&] { drain(); }) == "oops");
    REQUIRE(log == "load:x a=1");
  }

  TEST_CASE_FIXTURE(Flights, "whatever a listener throws comes after what the waiters throw") {
    likely("The listener's exception is queued before the waiters, or is caught too narrowly.");
    struct Odd {};
    coalescer.events().on("loaded", [](const std::string&, const std::string&) { throw Odd(); });
    coalescer.get("x", waiter("a"));
    coalescer.get("x", waiter("b", [] { throw std::runtime_error("oops"); }));
    deliver(0, "1");
    REQUIRE(thrown_by([&] { drain(); }) == "oops");
    REQUIRE_THROWS_AS(drain(), Odd);
  }

  TEST_CASE_FIXTURE(Backend, "a waiter destroys the coalescer") {
    likely("tick_lifetime",
           "A tick, a timer or deliver uses the coalescer after it has gone. Each tick must own "
           "its waiter and its answer, and the destructor must clear the timers.");
    std::optional<Coalescer> coalescer(std::in_place, loop, loader(), 100ms);
    coalescer->get("x", waiter("a", [&] { coalescer.reset(); }));
    coalescer->get("x", waiter("b"));
    coalescer->get("y", waiter("never"));
    deliver(0, "1");
    loop.run();
    deliver(1, "late");
    loop.run();
    REQUIRE(log == "load:x load:y a=1 b=1");
    REQUIRE(elapsed_ms() == 0);
  }
}

TEST_SUITE("unruly_loaders") {
  TEST_CASE_FIXTURE(Backend, "a loader delivers at once") {
    likely("The loader is called before the flight, its waiter and its timer are in place.");
    Coalescer coalescer(
        loop, [](const std::string& key, const Deliver& deliver) { deliver(key); }, 100ms);
    coalescer.get("x", waiter("a"));
    REQUIRE(log == "");
    REQUIRE(coalescer.flights() == 0);
    loop.run();
    REQUIRE(log == "a=x");
    REQUIRE(elapsed_ms() == 0);
  }

  TEST_CASE_FIXTURE(Backend, "a loader throws, and the key can be asked for again") {
    likely("loader_throws",
           "A loader's exception escapes, or leaves its flight in place. End the flight with it.");
    Coalescer coalescer(
        loop, [](const std::string&, const Deliver&) { throw std::runtime_error("oops"); }, 100ms);
    coalescer.get("x", waiter("a"));
    coalescer.get("x", waiter("b"));
    REQUIRE(log == "");
    drain();
    REQUIRE(log == "a=(oops) b=(oops)");
  }

  TEST_CASE_FIXTURE(Backend, "what a loader throws need not be a std::exception") {
    likely("catch_too_narrow",
           "Only std::exception is caught. Use catch (...), and std::current_exception().");
    struct Odd {};
    Coalescer coalescer(loop, [](const std::string&, const Deliver&) { throw Odd(); }, 100ms);
    coalescer.get("x", waiter("a"));
    drain();
    REQUIRE(log == "a=(unknown error)");
  }

  TEST_CASE_FIXTURE(Backend, "a loader delivers twice and throws, and only the first counts") {
    likely("flight_ends_twice",
           "A flight ends twice. A weak_ptr to it still locks while get() holds it.");
    const auto eager = [](const std::string&, const Deliver& deliver) {
      deliver("first");
      deliver("second");
      throw std::runtime_error("third");
    };
    Coalescer coalescer(loop, eager, 100ms);
    coalescer.get("x", waiter("a"));
    loop.run();
    REQUIRE(log == "a=first");
  }

  TEST_CASE_FIXTURE(Flights, "an old flight's deliver does not answer a new flight") {
    likely("deliver_tied_to_key", "deliver goes by the key, and so answers a newer flight.");
    coalescer.get("x", waiter("a"));
    deliver(0, "old");
    coalescer.get("x", waiter("b"));
    deliver(0, "old-again");
    deliver(1, "new");
    drain();
    REQUIRE(log == "load:x load:x a=old b=new");
  }

  TEST_CASE_FIXTURE(Backend, "a loader asks for its own key, and for 100 others") {
    likely(
        "The flight is not in place when the loader is called, or an iterator is kept across that "
        "call.");
    Coalescer coalescer(
        loop,
        [&](const std::string& key, Deliver deliver) {
          loads.push_back(std::move(deliver));
          if (loads.size() == 1) {
            coalescer.get(key, waiter("inner"));
            for (int i = 0; i < 100; ++i) {
              coalescer.get(std::to_string(i), [](const Answer&) {});
            }
          }
        },
        100ms);
    coalescer.get("x", waiter("outer"));
    REQUIRE(loads.size() == 101);
    deliver(0, "1");
    drain();
    REQUIRE(log == "outer=1 inner=1");
  }
}

TEST_SUITE("timeouts") {
  TEST_CASE_FIXTURE(Flights, "a flight times out for all, counted from its beginning") {
    likely(
        "A flight's timer is missing, is renewed by a later waiter, or does not end it for all.");
    coalescer.get("x", waiter("a"));
    sleep(60ms);
    coalescer.get("x", waiter("b"));
    loop.run();
    REQUIRE(log == "load:x a=(timed out) b=(timed out)");
    REQUIRE(elapsed_ms() == 100);
    REQUIRE(coalescer.flights() == 0);
  }

  TEST_CASE_FIXTURE(Flights, "the answer that comes too late goes to nobody") {
    likely("deliver still acts on a flight that has timed out.");
    coalescer.get("x", waiter("a"));
    loop.run();
    coalescer.get("x", waiter("b"));
    deliver(0, "late");
    deliver(1, "new");
    drain();
    REQUIRE(log == "load:x a=(timed out) load:x b=new");
  }

  TEST_CASE_FIXTURE(Backend, "a timeout may be 0, two months, or the longest that there is") {
    likely("A timeout of 0 is taken for none, or a long one overflows.");
    Coalescer hasty(loop, loader(), 0ms);
    Coalescer patient(loop, loader(), 60 * 24h);
    Coalescer endless(loop, loader(), Duration::max());
    hasty.get("x", waiter("a"));
    patient.get("y", waiter("b"));
    endless.get("z", waiter("c"));
    sleep(2ms);
    REQUIRE(hasty.flights() == 0);
    sleep(60 * 24h - 4ms);
    REQUIRE(patient.flights() == 1);
    sleep(4ms);
    deliver(2, "1");
    drain();
    REQUIRE(log == "load:x load:y load:z a=(timed out) b=(timed out) c=1");
  }

  TEST_CASE_FIXTURE(Flights, "a flight that has ended leaves no timer behind") {
    likely("A flight's timer is not cleared when it ends.");
    coalescer.get("x", waiter("a"));
    deliver(0, "1");
    loop.run();
    REQUIRE(elapsed_ms() == 0);
  }
}

TEST_SUITE("forgetting") {
  TEST_CASE_FIXTURE(Flights, "a forgotten flight answers its own waiters, and emits nothing") {
    likely("forgotten_flight_emits",
           "A forgotten flight emits, can still be joined, or does not answer its own waiters.");
    coalescer.events().on("loaded", notes("loaded"));
    coalescer.forget("x");
    coalescer.get("x", waiter("a"));
    coalescer.forget("x");
    coalescer.get("x", waiter("b"));
    REQUIRE(coalescer.flights() == 2);
    deliver(1, "new");
    deliver(0, "old");
    drain();
    REQUIRE(log == "load:x load:x loaded b=new a=old");
  }

  TEST_CASE_FIXTURE(Flights, "the end of a forgotten flight leaves its successor joinable") {
    coalescer.get("x", waiter("a"));
    coalescer.forget("x");
    coalescer.get("x", waiter("b"));
    deliver(0, "old");
    coalescer.get("x", waiter("c"));
    deliver(1, "new");
    drain();
    REQUIRE(log == "load:x load:x a=old b=new c=new");
  }

  TEST_CASE_FIXTURE(Flights, "a forgotten flight still times out") {
    likely("forgotten_flight_timer", "forget() clears the flight's timer.");
    coalescer.get("x", waiter("a"));
    coalescer.forget("x");
    loop.run();
    REQUIRE(log == "load:x a=(timed out)");
  }

  TEST_CASE_FIXTURE(Backend, "a forgotten flight too goes with the coalescer") {
    likely("forgotten_flight_leaks", "The destructor finds only the flights that can be joined.");
    {
      Coalescer coalescer(loop, loader(), 100ms);
      coalescer.get("x", waiter("never"));
      coalescer.forget("x");
    }
    deliver(0, "late");
    loop.run();
    REQUIRE(log == "load:x");
    REQUIRE(elapsed_ms() == 0);
  }
}

struct Cached : Backend {
  Cache cache{loop, loader(), {.keep_for = 1000ms, .timeout = 100ms}};
};

TEST_SUITE("caching") {
  TEST_CASE_FIXTURE(Cached, "a value is a hit from the moment of delivery, and a hit is a tick") {
    cache.get("x", waiter("a"));
    cache.get("x", waiter("b"));
    deliver(0, "1");
    cache.get("x", waiter("c"));
    cache.get("y", waiter("other"));
    REQUIRE(log == "load:x load:y");
    REQUIRE(cache.size() == 1);
    drain();
    REQUIRE(log == "load:x load:y a=1 b=1 c=1");
  }

  TEST_CASE_FIXTURE(Cached, "neither an error nor a value that came too late is kept") {
    likely("An error is kept, or a value that came after its flight had ended.");
    cache.get("x", waiter("a"));
    deliver(0, failure("down"));
    drain();
    cache.get("x", waiter("b"));
    loop.run();
    deliver(1, "late");
    REQUIRE(cache.size() == 0);
    cache.get("x", waiter("c"));
    REQUIRE(log == "load:x a=(down) load:x b=(timed out) load:x");
  }

  TEST_CASE_FIXTURE(Backend, "a value that is delivered at once is kept too") {
    const auto quick = [&](const std::string&, const Deliver& deliver) {
      note("load");
      deliver("1");
    };
    Cache cache(loop, quick, {.keep_for = 1s, .timeout = 1s});
    cache.get("x", waiter("a"));
    cache.get("x", waiter("b"));
    drain();
    REQUIRE(log == "load a=1 b=1");
  }
}

TEST_SUITE("expiry") {
  TEST_CASE_FIXTURE(Cached, "a value expires keep_for after delivery, even if the loop is busy") {
    likely("A value is served until its timer fires. The clock must say what has expired.");
    cache.get("x", waiter("a"));
    sleep(50ms);
    deliver(0, "1");
    clock.advance(1000ms - 1ns);
    cache.get("x", waiter("b"));
    clock.advance(1ns);
    cache.get("x", waiter("c"));
    cache.get("x", waiter("d"));
    deliver(1, "2");
    drain();
    REQUIRE(log == "load:x load:x a=1 b=1 c=2 d=2");
  }

  TEST_CASE_FIXTURE(Cached, "a value does not keep the loop alive, and is dropped unasked") {
    likely("A value's timer is referenced, or there is none to drop it.");
    cache.get("x", waiter("a"));
    deliver(0, "1");
    loop.run();
    REQUIRE(elapsed_ms() == 0);
    sleep(999ms);
    REQUIRE(cache.size() == 1);
    sleep(2ms);
    REQUIRE(cache.size() == 0);
  }

  TEST_CASE_FIXTURE(Cached, "each of several values is dropped in its own time") {
    likely("value_never_expires",
           "Some values are never dropped. Each needs a timer, or else the one timer must be set "
           "again for the next.");
    cache.get("x", waiter("a"));
    deliver(0, "1");
    sleep(500ms);
    cache.get("y", waiter("b"));
    deliver(1, "2");
    sleep(600ms);
    REQUIRE(cache.size() == 1);
    sleep(600ms);
    REQUIRE(cache.size() == 0);
  }

  TEST_CASE_FIXTURE(Cached, "an expired value's timer does not drop its successor") {
    likely("A value's timer is not cleared when another value replaces it.");
    cache.get("x", waiter("a"));
    deliver(0, "1");
    clock.advance(1000ms);
    cache.get("x", waiter("b"));
    deliver(1, "2");
    sleep(500ms);
    REQUIRE(cache.size() == 1);
  }

  TEST_CASE_FIXTURE(Backend, "5,000 values, one of them 5 MB, are kept for two months") {
    likely("The cache has a limit of its own: on its values, their size or their age.");
    int loaded = 0;
    int right = 0;
    const auto value_of = [](const std::string& key) {
      return std::string(key == "7" ? 5'000'000 : 0, 'v') + key;
    };
    const auto quick = [&](const std::string& key, const Deliver& deliver) {
      ++loaded;
      deliver(value_of(key));
    };
    Cache cache(loop, quick, {.keep_for = 60 * 24h, .timeout = 1s});
    for (const Duration span : {Duration(60 * 24h - 2ms), Duration(4ms)}) {
      for (int i = 0; i < 5000; ++i) {
        cache.get(std::to_string(i), [&, i](const Answer& answer) {
          right += answer && *answer == value_of(std::to_string(i)) ? 1 : 0;
        });
      }
      REQUIRE(cache.size() == 5000);
      sleep(span);
    }
    REQUIRE(loaded == 5000);
    REQUIRE(right == 10'000);
    REQUIRE(cache.size() == 0);
  }

  TEST_CASE_FIXTURE(Backend, "a destroyed cache leaves no timer, and still answers its hits") {
    likely("cache_destructor",
           "The destructor leaves a timer behind, or a hit's tick does not own its answer.");
    {
      Cache cache(loop, loader(), {.keep_for = 10ms, .timeout = 10ms});
      cache.get("x", waiter("a"));
      deliver(0, "1");
      cache.get("x", waiter("b"));
    }
    sleep(50ms);
    REQUIRE(log == "load:x a=1 b=1");
    REQUIRE(timeouts() == "50");
  }
}

TEST_SUITE("invalidation") {
  TEST_CASE_FIXTURE(Cached, "an invalidated value is loaded again, and its timer is gone") {
    cache.invalidate("x");
    cache.get("x", waiter("a"));
    deliver(0, "1");
    sleep(600ms);
    cache.get("x", waiter("hit"));
    cache.invalidate("x");
    REQUIRE(cache.size() == 0);
    cache.get("x", waiter("b"));
    deliver(1, "2");
    sleep(600ms);
    REQUIRE(log == "load:x a=1 load:x hit=1 b=2");
    REQUIRE(cache.size() == 1);
  }

  TEST_CASE_FIXTURE(Cached, "a load that began before it is neither joined nor kept") {
    likely("invalidate() does not forget the key's flight.");
    cache.get("x", waiter("a"));
    cache.invalidate("x");
    cache.get("x", waiter("b"));
    deliver(1, "new");
    deliver(0, "stale");
    drain();
    cache.get("x", waiter("c"));
    drain();
    REQUIRE(log == "load:x load:x b=new a=stale c=new");
  }

  TEST_CASE_FIXTURE(Cached, "it comes while an expired value is being loaded again") {
    likely("invalidate_partial",
           "invalidate() deals with the value or the flight, but a key can have both.");
    cache.get("x", waiter("a"));
    deliver(0, "1");
    clock.advance(1000ms);
    cache.get("x", waiter("b"));
    cache.invalidate("x");
    cache.get("x", waiter("c"));
    REQUIRE(log == "load:x load:x load:x");
  }

  TEST_CASE_FIXTURE(Cached, "it comes between a delivery and the waiters' ticks") {
    likely("value_kept_late",
           "A value is kept in a waiter, which runs late and brings it back. Keep it when `loaded` "
           "is emitted.");
    cache.get("x", waiter("a"));
    deliver(0, "stale");
    cache.invalidate("x");
    drain();
    cache.get("x", waiter("b"));
    REQUIRE(log == "load:x a=stale load:x");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
