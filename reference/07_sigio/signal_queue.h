#pragma once

#include <csignal>
#include <vector>

namespace course {

// Arms a socket: from now on, the kernel sends `signal` to this process whenever the socket
// changes. A change is that data or a client arrives, a full socket has room again, or the
// connection ends. To get plain SIGIO, pass 0 as `signal`. The socket's other flags stay as they
// were. Throws std::system_error if a system call fails.
void arm(int fd, int signal);

// Collects the signals of armed sockets. The kernel keeps them, in order, until wait() takes them.
class SignalQueue {
 public:
  struct Batch {
    std::vector<int> fds;     // one for each signal, oldest first; a descriptor may repeat
    bool overflowed = false;  // SIGIO came, so a socket that is not in `fds` may have changed
  };

  // `signal` is the real-time signal that sockets will be armed with. After this constructor,
  // neither `signal` nor SIGIO interrupts this thread or ends the process. Other signals act as
  // they did before.
  explicit SignalQueue(int signal);

  // Takes every signal that is pending. If none is pending and `may_sleep` is true, it first sleeps
  // until one arrives. Returns an empty batch if something else interrupts the sleep.
  Batch wait(bool may_sleep);

 private:
  // The private part is yours to change.
  sigset_t signals_{};  // `signal` and SIGIO
};

}  // namespace course
