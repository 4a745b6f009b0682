#pragma once

#include "labs/common/fd.h"

namespace course {

// Accepts clients from a listening socket without blocking. Labs 04 to 06 use this class unchanged.
class Acceptor {
 public:
  // Makes `listener` nonblocking.
  explicit Acceptor(Fd listener);

  // The listening socket. It is readable while a client is waiting.
  [[nodiscard]] int fd() const { return listener_.get(); }

  // Returns the next client, as a nonblocking socket. Returns an empty Fd if no client is left
  // waiting. If no descriptor is free, it first turns away every waiting client (it accepts each
  // one and closes it at once), and then returns an empty Fd.
  //
  // Not graded: after a rarer error, such as EPROTO or ENOBUFS, it may throw. It is better to sleep
  // briefly, and return an empty Fd with stalled() true. The same applies if the spare descriptor
  // cannot be opened again.
  Fd accept();

  // True if the last accept() gave up, and so may have left clients waiting. In labs 06 and 07 the
  // kernel reports only new arrivals, so it will not report those clients again. A caller like that
  // must then call accept() again without waiting for an event.
  [[nodiscard]] bool stalled() const { return stalled_; }

 private:
  bool stalled_ = false;

  // You may change the rest.
  // SOLUTION
  Fd stall(int error);

  // END SOLUTION
  Fd listener_;
  Fd spare_;  // any open descriptor, kept so that it can be closed when no other is free
};

}  // namespace course
