// Shows a race between two coroutines on one thread.

#include <cstdio>

#include "stand_ins.h"

int balance = 100;

claim::Job withdraw(int amount) {
  if (balance >= amount) {
    co_await claim::Settled();
    balance -= amount;
  }
}

int main() {
  withdraw(80);
  withdraw(80);
  claim::drain();
  std::printf("the balance is %d\n", balance);
}
