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
  Fd accept();

 private:
  [[nodiscard]] Fd take() const;
  void turn_away_all();

  Fd listener_;
  Fd spare_;  // an eventfd, held so that there is a descriptor to give up
};

}  // namespace course
