#include "tcp.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "acceptor.h"
#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Handle serve_tcp(EventLoop& loop, Fd listener, std::move_only_function<void(Fd)> on_client) {
  // The acceptor and the watcher each close their own descriptor, so the watcher gets a duplicate.
  Fd watched(check("fcntl", ::fcntl(listener.get(), F_DUPFD_CLOEXEC, 0)));
  auto acceptor = std::make_unique<Acceptor>(std::move(listener));
  // Accept one client for each event, because on_client may clear the handle. If more clients are
  // waiting, the poller reports the listener again.
  return loop.watch(std::move(watched), kReadable,
                    [acceptor = std::move(acceptor), call = std::move(on_client)](Events) mutable {
                      if (Fd client = acceptor->accept()) {
                        call(std::move(client));
                      }
                    });
}

std::shared_ptr<TcpStream> TcpStream::open(EventLoop& loop, Fd socket, Handlers handlers) {
  todo(7);
}

bool TcpStream::write(std::string_view bytes, Done done) {
  todo(7);
}

bool TcpStream::writable() const {
  todo(7);
}

std::size_t TcpStream::queued() const {
  todo(7);
}

void TcpStream::pause() {
  todo(7);
}

void TcpStream::resume() {
  todo(7);
}

void TcpStream::end() {
  todo(7);
}

void TcpStream::close() {
  todo(7);
}

void TcpStream::ref() {
  todo(7);
}

void TcpStream::unref() {
  todo(7);
}

}  // namespace course
