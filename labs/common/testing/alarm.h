#pragma once

#include <sys/time.h>

#include <csignal>

namespace course::testing {

// Makes `call`. If that `will_sleep`, signals keep coming until it returns. Returns whether one
// came.
template <typename Call>
bool under_alarms(bool will_sleep, Call call) {
  static volatile std::sig_atomic_t rang = 0;
  struct sigaction action{};
  action.sa_handler = [](int) { rang = 1; };
  ::sigaction(SIGALRM, &action, nullptr);
  const timeval period{.tv_sec = 0, .tv_usec = will_sleep ? 2000 : 0};
  const itimerval on{.it_interval = period, .it_value = period};
  const itimerval off{};
  rang = 0;
  ::setitimer(ITIMER_REAL, &on, nullptr);
  call();
  const bool result = rang != 0;
  ::setitimer(ITIMER_REAL, &off, nullptr);
  return result;
}

}  // namespace course::testing
