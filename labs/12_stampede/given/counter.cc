// Measures your classes for the grader.
//
//   counter emitter COUNT LIMIT   the instructions for each operation, beside COUNT listeners
//   counter cache COUNT LIMIT     the same, beside COUNT values, COUNT flights and COUNT waiters
//   counter memory ROUNDS         the bytes in use after ROUNDS events have come and gone

#include <chrono>
#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache.h"
#include "coalescer.h"
#include "emitter.h"
#include "event_loop.h"
#include "labs/common/clock.h"
#include "labs/common/runtime/counting.h"

namespace course {

using namespace std::chrono_literals;

[[gnu::init_priority(101)]] const Receipt receipt;

// Returns whether a listener threw an int.
bool emit_throws(Emitter<>& emitter, const std::string& event) {
  try {
    emitter.emit(event);
  } catch (int) {
    return true;
  }
  return false;
}

// The costs inside an emit(), after an exception, and when all but one of a crowd have gone.
bool count_unusual(Emitter<>& emitter, Counter& counter, std::size_t count) {
  std::vector<Emitter<>::Id> ids;
  std::vector<long> inside;
  inside.reserve(5);
  for (std::size_t i = 0; i < 5; ++i) {
    emitter.once("thinned", [&, i] {
      Counter::start();
      emitter.off("thinned", ids[count / 2 + i]);
      const long cost = Counter::stop();
      inside.push_back(cost);
    });
  }
  emitter.once("thinned", [] { throw 0; });
  while (ids.size() < count) {
    ids.push_back(emitter.on("thinned", [] {}));
  }
  if (!emit_throws(emitter, "thinned") || inside.size() != 5) {
    return false;
  }
  counter.report_samples("off", [&](int i) { return inside[i]; });
  counter.report("off", [&](int i) { emitter.off("thinned", ids[count / 4 + i]); });
  for (std::size_t i = 0; i + 1 < count; ++i) {
    emitter.off("thinned", ids[i]);
  }
  counter.report("call", [&](int) { emitter.emit("thinned"); });
  return emitter.listener_count("thinned") == 1;
}

void count_emitter(std::size_t count, long limit) {
  Emitter<> emitter;
  std::vector<Emitter<>::Id> ids;
  // Two neighbours measure what emit() does between them. Five such pairs come first.
  std::vector<long> between;
  between.reserve(5);
  for (int pair = 0; pair < 5; ++pair) {
    emitter.once("crowded", Counter::start);
    emitter.once("crowded", [&] {
      const long cost = Counter::stop();
      between.push_back(cost);
    });
  }
  for (std::size_t i = 0; i < count; ++i) {
    ids.push_back(emitter.on("crowded", [] {}));
    emitter.on(std::to_string(i), [] {});
  }
  Counter counter(receipt, limit);
  counter.report("add", [&](int) { emitter.once("crowded", [] {}); });
  counter.report("off", [&](int i) { emitter.off("crowded", ids[i]); });
  counter.report("off", [&](int i) { emitter.off("crowded", ids[count - 1 - i]); });
  counter.report("call", [&](int) { emitter.emit("7"); });
  if (emitter.emit("crowded") != count + 5 || between.size() != 5) {
    finish(receipt, false);
  }
  counter.report_samples("call", [&](int i) { return between[i]; });
  bool is_right = true;
  counter.report_rounds(count, [&](int round) {
    const std::string name = "new" + std::to_string(round);
    Emitter<>::Id& middle = ids[count / 2 + round % 20];
    const auto remove_middle = [&] { is_right &= emitter.off("crowded", middle); };
    counter.measure("off", remove_middle);
    counter.measure("off", [&] { is_right &= !emitter.off("crowded", middle); });
    counter.measure("add", [&] { middle = emitter.on("crowded", [] {}); });
    counter.measure("add", [&] { emitter.once(name, remove_middle); });
    counter.measure("call", [&] { is_right &= emitter.emit(name) == 1; });
    middle = emitter.on("crowded", [] {});
  });
  finish(receipt, is_right && count_unusual(emitter, counter, count));
}

// The rarer ways for an event to lose its last listener. Returns whether it threw as it should.
bool lose_listeners(Emitter<>& emitter, const std::string& event, std::size_t way) {
  Emitter<>::Id id{};
  const std::string other = "beside " + event;
  const auto remove = [&] { emitter.off(event, id); };
  switch (way % 7) {
    case 0:
      emitter.once(event, [] { throw 0; });
      break;
    case 1:
      id = emitter.on(event, [&] {
        remove();
        throw 0;
      });
      break;
    case 2:
      id = emitter.on(event, remove);
      break;
    case 3:
      emitter.once(event, remove);
      id = emitter.on(event, [] {});
      break;
    case 4:
      emitter.once(event, [&] { emitter.off(other, id); });
      id = emitter.on(other, [] {});
      break;
    case 5:
      emitter.once(event, [&] { emitter.emit(other); });
      emitter.once(other, [] {});
      break;
    default:
      emitter.once(event, [&] { emitter.emit(event); });
      emitter.once(event, [] {});
  }
  return emit_throws(emitter, event) == (way % 7 < 2);
}

void count_memory(std::size_t rounds) {
  Emitter<> emitter;
  std::size_t called = 0;
  bool is_right = true;
  for (std::size_t round = 0; round < rounds; ++round) {
    const std::string name = std::to_string(round);
    emitter.once("emitted" + name, [] {});
    called += emitter.emit("emitted" + name) + emitter.emit("unheard" + name);
    emitter.off("removed" + name, emitter.on("removed" + name, [] {}));
    is_right &= !emitter.off("absent" + name, {}) && emitter.listener_count("asked" + name) == 0;
    is_right &= lose_listeners(emitter, "lost" + name, round);
  }
  report_bytes_in_use(receipt);
  finish(receipt, is_right && called == rounds);
}

void count_cache(std::size_t count, long limit) {
  ManualClock clock;
  EventLoop loop(epoll_poller(), clock);
  std::vector<Deliver> flights;
  flights.reserve(count + Counter::kRounds + 5);
  bool is_filling = true;
  const auto loader = [&](const std::string& key, Deliver deliver) {
    if (is_filling && key.starts_with("kept")) {
      deliver("value");
    } else {
      flights.push_back(std::move(deliver));
    }
  };
  Cache cache(loop, loader, {.keep_for = 1h, .timeout = 2h});
  std::size_t answered = 0;
  const auto get = [&](const char* kind, std::size_t number) {
    cache.get(kind + std::to_string(number), [&](const Answer&) { ++answered; });
  };
  const auto drain = [&] {
    loop.stop();
    loop.run();
  };
  for (std::size_t i = 0; i < count; ++i) {
    get("kept", i);
    get("flying", i);
    get("flying", 0);
  }
  drain();
  is_filling = false;
  Counter counter(receipt, limit);
  counter.report("hit", [&](int i) { get("kept", count / 2 + i); });
  counter.report("join", [&](int) { get("flying", 0); });
  counter.report("deliver", [&](int i) { flights.at(count / 2 + i)("value"); });
  counter.report("invalidate", [&](int i) { cache.invalidate("kept" + std::to_string(i)); });
  counter.report("invalidate", [&](int i) { cache.invalidate("flying" + std::to_string(i)); });
  counter.report("invalidate", [&](int) { cache.invalidate("absent"); });
  counter.report("size", [&](int) { static_cast<void>(cache.size()); });
  counter.report_rounds(count, [&](int round) {
    counter.measure("miss", [&] { get("passing", round); });
    counter.measure("deliver", [&] { flights.back()("value"); });
    counter.measure("invalidate", [&] { cache.invalidate("passing" + std::to_string(round)); });
  });
  // A flight fails, has ended already, or was forgotten; and a value has expired.
  const Answer failure = std::unexpected(std::make_exception_ptr(TimedOut()));
  counter.report("deliver", [&](int i) { flights.at(count / 4 + i)(failure); });
  counter.report("deliver", [&](int i) { flights.at(count / 4 + i)("again"); });
  for (std::size_t i = 0; i < 5; ++i) {
    cache.invalidate("flying" + std::to_string(count / 3 + i));
  }
  counter.report("deliver", [&](int i) { flights.at(count / 3 + i)("stale"); });
  clock.advance(61min);
  const std::size_t earlier = flights.size();
  counter.report("miss", [&](int i) { get("kept", count / 2 + i); });
  if (flights.size() == earlier + 5) {  // If not, that is for the unit tests to report.
    counter.report("deliver", [&](int i) { flights[earlier + i]("newer"); });
  }
  drain();
  finish(receipt, answered == count + 25 + Counter::kRounds);
}

}  // namespace course

int main(int argc, char** argv) {
  const std::span arguments(argv, argv + argc);
  if (argc == 4 && std::string_view(arguments[1]) == "emitter") {
    course::count_emitter(std::stoul(arguments[2]), std::stol(arguments[3]));
  } else if (argc == 4 && std::string_view(arguments[1]) == "cache") {
    course::count_cache(std::stoul(arguments[2]), std::stol(arguments[3]));
  } else if (argc == 3 && std::string_view(arguments[1]) == "memory") {
    course::count_memory(std::stoul(arguments[2]));
  }
  return 2;
}
