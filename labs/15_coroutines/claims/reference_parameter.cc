// Shows that a frame keeps only the reference of a reference parameter.

#include <cstdio>
#include <string>

#include "stand_ins.h"

claim::Job greet(const std::string& name) {
  std::printf("Hello, %s\n", name.c_str());
  co_await claim::Settled();
  std::printf("Goodbye, %s\n", name.c_str());
}

int main() {
  std::string name = "Ada";
  greet(name);
  name = "Bob";
  claim::drain();
}
