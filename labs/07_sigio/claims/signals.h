// Makes sockets send signals, and lists the signals that are pending.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <csignal>

#include "labs/common/claims/claim.h"

// Signals then stay pending, as they do while a server is busy. Ctrl-C still works.
inline void hold_signals() {
  sigset_t held;
  ::sigfillset(&held);
  ::sigdelset(&held, SIGINT);
  claim::need("sigprocmask", ::sigprocmask(SIG_SETMASK, &held, nullptr));
}

// Arms a socket, partly with ioctl, which is older than the way that the lab uses. A signal of 0
// means plain SIGIO.
inline void send_signals(int fd, int signal) {
  const int owner = ::getpid();
  const int on = 1;
  claim::need("ioctl", ::ioctl(fd, FIOSETOWN, &owner));
  claim::need("fcntl", ::fcntl(fd, F_SETSIG, signal));
  claim::need("ioctl", ::ioctl(fd, FIOASYNC, &on));
}

inline void limit_queue_to(rlim_t signals) {
  const rlimit limit{.rlim_cur = signals, .rlim_max = signals};
  claim::need("setrlimit", ::setrlimit(RLIMIT_SIGPENDING, &limit));
}

inline void send_a_byte(const claim::Connection& connection) {
  claim::need("write", ::write(connection.client, "x", 1));
  std::printf("A byte arrives on descriptor %d.\n", connection.server);
}

// Takes and prints every pending SIGIO, and every pending real-time signal with this number.
inline void take_signals(int real_time = SIGRTMIN) {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  ::sigaddset(&wanted, SIGIO);
  ::sigaddset(&wanted, real_time);
  const timespec at_once{};
  int taken = 0;
  for (siginfo_t info{}; ::sigtimedwait(&wanted, &info, &at_once) > 0;) {
    const char* name = info.si_signo == SIGIO ? "SIGIO" : "a real-time signal";
    // si_fd has a meaning only when si_code is one of the POLL_ codes.
    if (info.si_code >= POLL_IN && info.si_code <= POLL_HUP) {
      std::printf("  %d: %s, for descriptor %d\n", ++taken, name, info.si_fd);
    } else {
      std::printf("  %d: %s, which names no descriptor\n", ++taken, name);
    }
  }
  std::printf("  Signals taken: %d\n", taken);
}
