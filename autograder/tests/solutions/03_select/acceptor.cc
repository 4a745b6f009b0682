#include "acceptor.h"

#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "labs/common/error.h"

namespace course {

namespace {

void make_nonblocking(const Fd& socket) {
  int on = 1;
  check("ioctl", ::ioctl(socket.get(), FIONBIO, &on));
}

}  // namespace

Acceptor::Acceptor(Fd listener)
    : listener_(std::move(listener)), spare_(check("eventfd", ::eventfd(0, EFD_CLOEXEC))) {
  make_nonblocking(listener_);
}

Fd Acceptor::accept() {
  Fd client = take();
  if (client) {
    make_nonblocking(client);
  } else if (errno == EMFILE || errno == ENFILE) {
    turn_away_all();
  } else if (errno != EAGAIN) {
    throw_errno("accept");
  }
  return client;
}

Fd Acceptor::take() const {
  for (;;) {
    const int client = ::accept(fd(), nullptr, nullptr);
    if (client >= 0 || errno != ECONNABORTED) {
      return Fd(client);
    }
  }
}

void Acceptor::turn_away_all() {
  spare_.close();
  while (Fd refused = take()) {
    refused.close();
  }
  spare_ = Fd(::eventfd(0, EFD_CLOEXEC));
}

}  // namespace course
