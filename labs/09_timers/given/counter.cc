// Measures your Timers for the grader.
//
//   counter cost COUNT LIMIT   the instructions for each operation, beside COUNT other timers
//   counter memory ROUNDS      the bytes in use after ROUNDS timers have come and gone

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
  finish(receipt, timers.size() == count - 5);
}

// As a server uses timers: most are cancelled long before they are due, and a few fire.
void count_memory(std::size_t rounds) {
  ManualClock clock;
  Timers timers(clock);
  timers.after(1000h, [] {});  // Always ahead of the cancelled ones.
  std::vector<Timers::Id> ids(1000);
  for (std::size_t round = 0; round < rounds; ++round) {
    timers.cancel(ids[round % ids.size()]);
    ids[round % ids.size()] = timers.after(2000h, [] {});
    if (round % 2 == 0) {
      timers.after(1ms, [] {});
      clock.advance(1ms);
      if (timers.due(clock.now())) {
        timers.fire_next();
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
    course::count_memory(std::stoul(arguments[2]));
  }
  return 2;
}
