// Measures your classes for the grader.
//
//   counter emitter COUNT LIMIT   the instructions for each operation, beside COUNT listeners
//   counter cache COUNT LIMIT     the same, beside COUNT values, COUNT flights and COUNT waiters
//   counter memory ROUNDS         the bytes in use after ROUNDS events have come and gone

#include <chrono>
#include <cstddef>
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
  finish(receipt, is_right);
}

void count_memory(std::size_t rounds) {
  Emitter<> emitter;
  std::size_t called = 0;
  for (std::size_t round = 0; round < rounds; ++round) {
    const std::string name = std::to_string(round);
    emitter.once("emitted" + name, [] {});
    called += emitter.emit("emitted" + name) + emitter.emit("unheard" + name);
    emitter.off("removed" + name, emitter.on("removed" + name, [] {}));
  }
  report_bytes_in_use(receipt);
  finish(receipt, called == rounds);
}

void count_cache(std::size_t count, long limit) {
  ManualClock clock;
  EventLoop loop(epoll_poller(), clock);
  std::vector<Deliver> flights;
  flights.reserve(count + Counter::kRounds);
  const auto loader = [&](const std::string& key, Deliver deliver) {
    if (key.starts_with("kept")) {
      deliver("value");
    } else {
      flights.push_back(std::move(deliver));
    }
  };
  Cache cache(loop, loader, {.keep_for = 1h, .timeout = 1h});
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
  drain();
  finish(receipt, answered == count + 10 + Counter::kRounds);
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
