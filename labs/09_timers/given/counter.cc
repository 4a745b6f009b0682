// Measures your Timers for the grader.
//
//   counter cost COUNT LIMIT   the instructions for each operation, beside COUNT other timers
//   counter memory ROUNDS      the bytes in use after ROUNDS timers have come and gone
//   counter one_shots ROUNDS   the same, with no interval among them

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "labs/common/clock.h"
#include "labs/common/runtime/counting.h"
#include "timers.h"

namespace course {

using namespace std::chrono_literals;

[[gnu::init_priority(101)]] const Receipt receipt;

// Each method in turn, as a loop calls them. The `count` deadlines are `apart` from each other.
bool count_in_turn(Counter& counter, std::size_t count, Duration apart) {
  ManualClock clock;
  Timers timers(clock);
  std::vector<Timers::Id> ids(count + 2UL * Counter::kRounds);
  for (long place = 0; Timers::Id& id : ids) {
    id = timers.after(1h + place++ * apart, [] {});
  }
  bool is_right = true;
  counter.report_rounds(count, [&](int round) {
    const Timers::Id middle = ids[ids.size() / 2 + round];
    Timers::Id newest{};
    counter.measure("arm", [&] { newest = timers.every(1h, [] {}); });
    counter.measure("timeout_ms", [&] { is_right &= timers.timeout_ms() >= 0; });
    counter.measure("cancel", [&] { is_right &= timers.cancel(newest); });
    counter.measure("cancel", [&] { is_right &= timers.cancel(middle); });
    counter.measure("cancel", [&] { is_right &= !timers.cancel(middle); });
    counter.measure("active", [&] { is_right &= !timers.active(middle); });
  });
  clock.advance(1h);
  counter.report_rounds(count, [&](int) {
    counter.measure("fire", [&] {
      if (timers.due(clock.now())) {
        timers.fire_next();
      }
    });
    clock.advance(apart);
    counter.measure("timeout_ms", [&] { is_right &= timers.timeout_ms() == 0; });
  });
  return is_right && timers.size() == count;
}

void count_costs(std::size_t count, long limit) {
  ManualClock clock;
  Timers timers(clock);
  std::minstd_rand random(1);
  std::vector<Timers::Id> ids(count);
  for (Timers::Id& id : ids) {
    id = timers.after(1h + random() % 3'600'000 * 1ms, [] {});
  }
  Counter counter(receipt, limit);
  std::vector<Timers::Id> earliest(5);
  counter.report("arm", [&](int i) { earliest[i] = timers.after(10s - i * 1s, [] {}); });
  counter.report("arm", [&](int) { timers.after(90min, [] {}); });
  counter.report("arm", [&](int) { timers.after(3h, [] {}); });
  counter.report("timeout_ms", [&](int) { static_cast<void>(timers.timeout_ms()); });
  counter.report("cancel", [&](int i) { timers.cancel(earliest[4 - i]); });
  counter.report("cancel", [&](int i) { timers.cancel(ids[i]); });
  counter.report("cancel", [&](int i) { timers.cancel(ids[count - 1 - i]); });
  counter.report("active", [&](int i) { static_cast<void>(timers.active(ids[count / 2 + i])); });
  counter.report("size", [&](int) { static_cast<void>(timers.size()); });
  const Timers::Id interval = timers.every(1ms, [] {});
  const auto fire = [&](int) {
    clock.advance(1ms);
    if (timers.due(clock.now())) {
      timers.fire_next();
    }
  };
  counter.report("fire", fire);
  timers.cancel(interval);
  clock.advance(2h);
  counter.report("fire", fire);
  // As many were cancelled as armed, and 5 fired.
  bool is_right = timers.size() == count - 5;
  if (count <= 10'000) {  // That is enough to show a sweep, and more would be slow to make.
    is_right &= count_in_turn(counter, count, 1ms) && count_in_turn(counter, count, 0ms);
  }
  finish(receipt, is_right);
}

// Each way for a timer to end when it first fires. An exception is slow, so few throw.
void arm_one_that_ends(Timers& timers, Timers::Id& id, std::size_t way, bool intervals) {
  const auto cancel_itself = [&timers, &id] { timers.cancel(id); };
  if (way % 16 == 0) {
    id = timers.after(1ms, [] { throw 0; });
  } else if (way % 4 == 1 && intervals) {
    id = timers.every(1ms, cancel_itself);
  } else if (way % 4 == 2) {
    id = timers.after(1ms, cancel_itself);
  } else {
    id = timers.after(1ms, [] {});
  }
}

// As a server uses timers: most are cancelled long before they are due, and a few fire.
void count_memory(std::size_t rounds, bool intervals) {
  ManualClock clock;
  Timers timers(clock);
  timers.after(1000h, [] {});  // Always ahead of the cancelled ones.
  std::vector<Timers::Id> ids(1000);
  Timers::Id brief{};
  for (std::size_t round = 0; round < rounds; ++round) {
    timers.cancel(ids[round % ids.size()]);
    ids[round % ids.size()] = timers.after(2000h, [] {});
    if (round % 2 == 0) {
      arm_one_that_ends(timers, brief, round / 2, intervals);
      clock.advance(1ms);
      try {
        if (timers.due(clock.now())) {
          timers.fire_next();
        }
      } catch (int) {
        timers.cancel(brief);
      }
    }
  }
  report_bytes_in_use(receipt);
  finish(receipt, timers.size() == ids.size() + 1);
}

}  // namespace course

int main(int argc, char** argv) {
  const std::span arguments(argv, argv + argc);
  if (argc == 4 && std::string_view(arguments[1]) == "cost") {
    course::count_costs(std::stoul(arguments[2]), std::stol(arguments[3]));
  } else if (argc == 3 && std::string_view(arguments[1]) == "memory") {
    course::count_memory(std::stoul(arguments[2]), true);
  } else if (argc == 3 && std::string_view(arguments[1]) == "one_shots") {
    course::count_memory(std::stoul(arguments[2]), false);
  }
  return 2;
}
