#include "signal_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "labs/common/error.h"

namespace course {

void arm(int fd, int signal) {
  // SOLUTION task 1
  // O_ASYNC comes last. Signals start with it, and must not start out as the wrong kind.
  check("fcntl", ::fcntl(fd, F_SETOWN, ::getpid()));
  check("fcntl", ::fcntl(fd, F_SETSIG, signal));
  const int flags = check("fcntl", ::fcntl(fd, F_GETFL));
  check("fcntl", ::fcntl(fd, F_SETFL, flags | O_ASYNC));
  // END SOLUTION
}

SignalQueue::SignalQueue(int signal) {
  // SOLUTION task 2
  ::sigemptyset(&signals_);
  ::sigaddset(&signals_, signal);
  ::sigaddset(&signals_, SIGIO);
  // A blocked signal is not lost. It stays pending, and no handler can cut in on the loop.
  check("sigprocmask", ::sigprocmask(SIG_BLOCK, &signals_, nullptr));
  // END SOLUTION
}

SignalQueue::Batch SignalQueue::wait(bool may_sleep) {
  // SOLUTION task 2
  constexpr timespec kNoTime{};
  Batch batch;
  // One call takes one signal. Only the first call may sleep.
  for (const timespec* limit = may_sleep ? nullptr : &kNoTime;; limit = &kNoTime) {
    siginfo_t info{};
    const int signal = ::sigtimedwait(&signals_, &info, limit);
    if (signal == SIGIO) {
      batch.overflowed = true;
    } else if (signal > 0) {
      batch.fds.push_back(info.si_fd);
    } else if (errno == EAGAIN || errno == EINTR) {
      return batch;
    } else {
      throw_errno("sigtimedwait");
    }
  }
  // END SOLUTION
}

}  // namespace course
