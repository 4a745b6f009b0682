// Measures the stack after 1,000 awaits, with each way of resuming.

#include <cstdint>
#include <cstdio>

#include "stand_ins.h"

struct AtOnce : std::suspend_always {
  void await_suspend(std::coroutine_handle<> frame) const { frame.resume(); }
};

[[gnu::noinline]] std::uintptr_t position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

template <typename Awaiter>
claim::Job job(const char* how) {
  co_await Awaiter();
  const std::uintptr_t first = position();
  for (int i = 0; i < 1000; ++i) {
    co_await Awaiter();
  }
  std::printf("%s: the stack %s\n", how, position() == first ? "is level" : "has grown");
}

int main() {
  job<AtOnce>("resumed inside await_suspend");
  job<claim::Settled>("resumed by a microtask");
  claim::drain();
}
