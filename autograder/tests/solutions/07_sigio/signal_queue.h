#pragma once

#include <csignal>
#include <vector>

namespace course {

// From now on, this process is sent `signal` whenever the socket changes: data or a client arrives,
// a full socket gains room, or the connection ends. For plain SIGIO, `signal` is 0. The socket's
// other flags stay as they were. Throws std::system_error if the kernel refuses.
void arm(int fd, int signal);

// The signals of armed sockets. The kernel keeps them, in order, until wait() asks.
class SignalQueue {
 public:
  struct Batch {
    std::vector<int> fds;     // one for each signal, oldest first, so there may be repeats
    bool overflowed = false;  // SIGIO came: some socket that is not named here may have changed
  };

  // `signal` is the real-time signal that sockets will be armed with. From here on, neither that
  // nor SIGIO interrupts this thread or ends the process. Other signals act as they did.
  explicit SignalQueue(int signal);

  // Takes every signal that is waiting. If there is none and it `may_sleep`, it first sleeps until
  // there is one. Returns an empty batch if something else ends the sleep.
  Batch wait(bool may_sleep);

 private:
  // The private part is yours to change.
  sigset_t signals_{};  // `signal` and SIGIO
};

}  // namespace course
