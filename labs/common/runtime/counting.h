#pragma once

// For the programs that measure cost. They count, since a busy machine does not change a count.

#include <malloc.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

#include "labs/common/grading/receipt.h"

namespace course {

// The counts mean nothing unless what was counted had its effect.
[[noreturn]] inline void finish(const Receipt& receipt, bool work_was_done) {
  if (work_was_done) {
    receipt.write("done");
  }
  std::_Exit(0);
}

inline void report_bytes_in_use(const Receipt& receipt) {
  const struct mallinfo2 heap = ::mallinfo2();
  receipt.write(std::to_string(heap.uordblks + heap.hblkhd) + " bytes");
}

// While x86's trap flag is set, the kernel sends SIGTRAP after every instruction.
class Counter {
 public:
  // Counting is slow, so it ends once it has passed `limit`.
  Counter(const Receipt& receipt, long limit) : receipt_(receipt) {
    limit_ = limit;
    struct sigaction action{};
    action.sa_sigaction = on_step;
    action.sa_flags = SA_SIGINFO;
    ::sigaction(SIGTRAP, &action, nullptr);
  }

  [[gnu::noinline]] static void start() {
    steps_ = 0;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | kTrapFlag);
  }

  [[gnu::noinline]] static long stop() {
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~kTrapFlag);
    return steps_;
  }

  // Reports the median of what `sample(0)` to `sample(4)` return, which leaves out the rare call
  // that grows an array. Ends the program if that is over the limit.
  template <typename Sample>
  void report_samples(std::string_view name, Sample sample) {
    std::array<long, 5> costs{};
    for (int i = 0; long& cost : costs) {
      cost = sample(i++);
    }
    std::ranges::sort(costs);
    receipt_.write(std::to_string(costs[2]).append(" ").append(name));
    if (costs[2] > limit_) {
      finish(receipt_, true);
    }
  }

  // The same, for the cost of `operation(0)` to `operation(4)`.
  template <typename Operation>
  void report(std::string_view name, Operation operation) {
    report_samples(name, [&](int i) {
      start();
      operation(i);
      return stop();
    });
  }

 private:
  static constexpr unsigned long long kTrapFlag = 0x100;

  static void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
    if (++steps_ > limit_) {
      static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~greg_t{kTrapFlag};
    }
  }

  static inline std::atomic<long> steps_ = 0;
  static inline long limit_ = 0;
  const Receipt& receipt_;
};

}  // namespace course
