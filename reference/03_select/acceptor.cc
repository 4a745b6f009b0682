#include "acceptor.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/listener.h"

namespace course {

// SOLUTION
namespace {

Fd open_spare() { return Fd(::open("/dev/null", O_RDONLY | O_CLOEXEC)); }

// The next client, or an empty Fd with errno set. One that gave up in the queue is passed over.
Fd accept_from(const Fd& listener) {
  for (;;) {
    Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client || errno != ECONNABORTED) {
      return client;
    }
  }
}

}  // namespace

// Gives up for now, with clients still in the queue.
Fd Acceptor::stall(int error) {
  back_off_from_accept(error);
  stalled_ = true;
  return {};
}

// END SOLUTION
Acceptor::Acceptor(Fd listener) : listener_(std::move(listener)) {
  // SOLUTION task 1
  const int flags = check("fcntl", ::fcntl(fd(), F_GETFL));
  check("fcntl", ::fcntl(fd(), F_SETFL, flags | O_NONBLOCK));
  spare_ = open_spare();
  check("open", spare_.get());
  // END SOLUTION
}

Fd Acceptor::accept() {
  // SOLUTION task 1
  stalled_ = false;
  // Another thread may have taken the spare's number while it was lent out, below. Then the next
  // free number must go to the spare. A client could keep it for ever.
  if (!spare_) {
    spare_ = open_spare();
    if (!spare_) {
      return stall(errno);
    }
  }
  Fd client = accept_from(listener_);
  if (client || errno == EAGAIN) {
    return client;
  }
  if (errno != EMFILE && errno != ENFILE) {
    return stall(errno);
  }
  // A client left in the queue keeps the listener readable, and the loop would spin on it.
  // Lend the spare's number to each waiting client, just long enough to close it.
  spare_.close();
  while (accept_from(listener_)) {
  }
  const int error = errno;
  spare_ = open_spare();
  return error == EAGAIN ? Fd() : stall(error);
  // END SOLUTION
}

}  // namespace course
