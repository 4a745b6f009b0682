// Awaits many times, and measures how much the stack and the heap grow:  counter KIND COUNT
//
// It tells the grader "stack BYTES AWAITS" and stops, if the stack grows. Otherwise it tells it
// "heap BYTES AWAITS" at the end.

#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "event_loop.h"
#include "labs/common/grading/heap.h"
#include "labs/common/grading/receipt.h"
#include "promise.h"
#include "task.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

// Far less than any machine's stack, so that the verdict does not depend on the size of that.
constexpr long kMostStack = 256L * 1024;

class Meter {
 public:
  // Call it after each co_await, with the number that the co_await gave. They count up from 0.
  [[gnu::noinline]] void passed(long number) {
    awaits_ += number == awaits_ ? 1 : 0;
    if (const long depth = top_ - position(); depth > kMostStack) {
      tell("stack", depth);
      std::_Exit(EXIT_SUCCESS);
    }
  }

  void begin() { heap_ = bytes_in_use(); }
  void end() const { tell("heap", bytes_in_use() - heap_); }

 private:
  [[gnu::noinline]] static long position() {
    return static_cast<long>(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  }

  void tell(const std::string& what, long bytes) const {
    receipt.write(what + " " + std::to_string(bytes) + " " + std::to_string(awaits_));
  }

  long top_ = position();
  long heap_ = 0;
  long awaits_ = 0;
};

Task<long> returns(long number) { co_return number; }

// The heap is measured before the coroutine ends, so that what its frame holds counts too.
Task<> awaits_in_a_loop(Meter& meter, long count, bool of_tasks) {
  meter.begin();
  for (long i = 0; i < count; ++i) {
    if (of_tasks) {
      meter.passed(co_await returns(i));
    } else {
      meter.passed(co_await resolved(i));
    }
  }
  meter.end();
}

Task<long> adds_one(Meter& meter, Promise<long> before) {
  const long number = co_await before;
  meter.passed(number);
  co_return number + 1;
}

// Each coroutine waits for the one before it, so the end of the first makes them all end.
void awaits_in_a_chain(Meter& meter, long count) {
  meter.begin();
  {
    const Promise<long> first(this_loop());
    std::vector<Task<long>> chain;
    chain.reserve(count);
    for (long i = 0; i < count; ++i) {
      chain.push_back(adds_one(meter, i == 0 ? first : chain.back().promise()));
    }
    first.resolve(0);
    this_loop().run();
  }
  meter.end();
}

}  // namespace course

int main(int argc, char** argv) {
  using namespace course;
  const std::span arguments(argv, argv + argc);
  if (argc != 3) {
    return 2;
  }
  const std::string_view kind = arguments[1];
  const long count = std::strtol(arguments[2], nullptr, 10);
  EventLoop loop;
  const UseLoop use(loop);
  Meter meter;
  if (kind == "chain") {
    awaits_in_a_chain(meter, count);
  } else {
    const Task<> task = awaits_in_a_loop(meter, count, kind == "tasks");
    loop.run();
  }
}
