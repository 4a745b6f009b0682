#include "labs/common/testing/interrupter.h"

#include <unistd.h>

#include <csignal>

#include "labs/common/error.h"
#include "labs/common/testing/threads.h"

namespace course::testing {

Interrupter::Interrupter() : thread_(::gettid()) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  check("sigaction", ::sigaction(SIGUSR1, &action, nullptr));
}

void Interrupter::interrupt() const {
  for (int i = 0; i < 5; ++i) {
    spin_until([this] { return asleep(thread_); }, "the call to go to sleep");
    check("tgkill", ::tgkill(::getpid(), thread_, SIGUSR1));
  }
}

}  // namespace course::testing
