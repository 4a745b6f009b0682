// Shows which code runs when a suspended frame is destroyed.

#include <cstdio>

#include "stand_ins.h"

struct Local {
  ~Local() { std::puts("the destructor runs"); }
};

claim::Job job(bool* caught, bool* went_on) {
  const Local local;
  try {
    co_await std::suspend_always();
  } catch (...) {
    *caught = true;
  }
  *went_on = true;
}

int main() {
  bool caught = false;
  bool went_on = false;
  job(&caught, &went_on).frame.destroy();
  std::printf("the catch block %s\n", caught ? "runs" : "does not run");
  std::printf("the next statement %s\n", went_on ? "runs" : "does not run");
}
