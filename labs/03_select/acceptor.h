#pragma once

#include "labs/common/fd.h"

namespace course {

// Takes clients from a listening socket without blocking. Labs 04 to 06 use this class unchanged.
class Acceptor {
 public:
  // Makes `listener` nonblocking.
  explicit Acceptor(Fd listener);

  // The listening socket. It is readable while a client is waiting.
  [[nodiscard]] int fd() const { return listener_.get(); }

  // The next client, as a nonblocking socket. An empty Fd means that nobody is left waiting:
  // clients that there is no descriptor for have been turned away (accepted and closed).
  //
  // Not graded: after a rarer error, such as EPROTO or ENOBUFS, it may throw. It is better to sleep
  // briefly, and return an empty Fd with stalled() true. So too if the spare has been lost.
  Fd accept();

  // Whether the last accept() gave up, and may have left clients waiting. A caller that is told
  // only of new arrivals, as in labs 06 and 07, must then call it again without being told.
  [[nodiscard]] bool stalled() const { return stalled_; }

 private:
  bool stalled_ = false;

  // The rest is yours to change.
  Fd listener_;
  Fd spare_;  // any descriptor, held so that there is one to give up
};

}  // namespace course
