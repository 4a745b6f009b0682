#include "signal_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "labs/common/error.h"

namespace course {

void arm(int fd, int signal) {
  check("F_SETOWN", ::fcntl(fd, F_SETOWN, ::getpid()));
  check("F_SETSIG", ::fcntl(fd, F_SETSIG, signal));
  const int flags = check("F_GETFL", ::fcntl(fd, F_GETFL));
  check("F_SETFL", ::fcntl(fd, F_SETFL, flags | O_ASYNC));
}

SignalQueue::SignalQueue(int signal) {
  ::sigemptyset(&signals_);
  ::sigaddset(&signals_, signal);
  ::sigaddset(&signals_, SIGIO);
  check("sigprocmask", ::sigprocmask(SIG_BLOCK, &signals_, nullptr));
}

SignalQueue::Batch SignalQueue::wait(bool may_sleep) {
  static constexpr timespec kZero{};
  Batch batch;
  const timespec* timeout = may_sleep ? nullptr : &kZero;
  while (true) {
    siginfo_t info{};
    const int taken = ::sigtimedwait(&signals_, &info, timeout);
    if (taken < 0) {
      if (errno == EAGAIN || errno == EINTR) {
        return batch;
      }
      throw_errno("sigtimedwait");
    }
    if (taken == SIGIO) {
      batch.overflowed = true;
    } else {
      batch.fds.push_back(info.si_fd);
    }
    timeout = &kZero;
  }
}

}  // namespace course
