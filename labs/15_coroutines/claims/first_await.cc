// Shows where a call of a coroutine returns.

#include <cstdio>

#include "stand_ins.h"

claim::Job job() {
  std::puts("A");
  co_await claim::Settled();
  std::puts("B");
}

int main() {
  job();
  claim::microtasks.emplace_back([] { std::puts("C"); });
  std::puts("D");
  claim::drain();
}
