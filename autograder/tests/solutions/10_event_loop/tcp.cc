#include "tcp.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "acceptor.h"
#include "labs/common/error.h"

namespace course {

Handle serve_tcp(EventLoop& loop, Fd listener, std::move_only_function<void(Fd)> on_client) {
  // The acceptor and the watcher each own a descriptor, so the socket gets a second one.
  Fd watched(check("fcntl", ::fcntl(listener.get(), F_DUPFD_CLOEXEC, 0)));
  auto acceptor = std::make_unique<Acceptor>(std::move(listener));
  // One client each time, since on_client may clear the handle. The rest are reported again.
  return loop.watch(std::move(watched), kReadable,
                    [acceptor = std::move(acceptor), call = std::move(on_client)](Events) mutable {
                      if (Fd client = acceptor->accept()) {
                        call(std::move(client));
                      }
                    });
}

std::shared_ptr<TcpStream> TcpStream::open(EventLoop& loop, Fd socket, Handlers handlers) {
  std::shared_ptr<TcpStream> stream(new TcpStream(loop, socket.get(), std::move(handlers)));
  stream->watcher_ = loop.watch(std::move(socket), kReadable,
                                [stream](Events events) { stream->on_ready(events); });
  return stream;
}

bool TcpStream::write(std::string_view bytes, Done done) {
  if (closed_ || sending_ != Sending::kOpen) {
    report(std::move(done), std::make_error_code(std::errc::broken_pipe));
    return false;
  }
  const bool first = chunks_.empty();
  chunks_.emplace_back(std::string(bytes), 0, std::move(done));
  queued_ += bytes.size();
  if (first) {
    flush();
  }
  const bool enough = queued_ >= kHighWater;
  owes_drain_ = owes_drain_ || enough;
  update();
  return !enough && !closed_;
}

void TcpStream::pause() {
  paused_ = true;
  update();
}

void TcpStream::resume() {
  paused_ = false;
  update();
}

void TcpStream::end() {
  if (sending_ == Sending::kOpen) {
    sending_ = Sending::kEnding;
  }
  update();
}

void TcpStream::close() { finish({}); }

void TcpStream::on_ready(Events events) {
  if (events & kWritable) {
    flush();
    update();
  }
  if ((events & kReadable) && !closed_) {
    receive();
  }
}

// Reads once. The user's handler comes last, since it may throw.
void TcpStream::receive() {
  std::array<char, 16384> space;
  const iovec piece{.iov_base = space.data(), .iov_len = space.size()};
  const ssize_t got = ::readv(fd_, &piece, 1);
  if (got > 0) {
    if (handlers_.on_data) {
      handlers_.on_data(*this, {space.data(), static_cast<std::size_t>(got)});
    }
  } else if (got == 0) {
    peer_ended_ = true;
    update();
    if (handlers_.on_end) {
      handlers_.on_end(*this);
    } else {
      end();
    }
  } else if (errno != EAGAIN && errno != EINTR) {
    finish({errno, std::generic_category()});
  }
}

// Offers the oldest chunks to the kernel in one call, and reports those that it has finished.
void TcpStream::flush() {
  std::array<iovec, 64> pieces;
  msghdr message{};
  message.msg_iov = pieces.data();
  for (Chunk& chunk : chunks_) {
    if (message.msg_iovlen == pieces.size()) {
      break;
    }
    pieces[message.msg_iovlen++] = {.iov_base = chunk.bytes.data() + chunk.taken,
                                    .iov_len = chunk.bytes.size() - chunk.taken};
  }
  const ssize_t sent = ::sendmsg(fd_, &message, MSG_NOSIGNAL);
  if (sent < 0) {
    if (errno != EAGAIN && errno != EINTR) {
      finish({errno, std::generic_category()});
    }
    return;
  }
  auto left = static_cast<std::size_t>(sent);
  queued_ -= left;
  while (!chunks_.empty()) {
    Chunk& chunk = chunks_.front();
    const std::size_t share = std::min(left, chunk.bytes.size() - chunk.taken);
    chunk.taken += share;
    left -= share;
    if (chunk.taken < chunk.bytes.size()) {
      break;
    }
    report(std::move(chunk.done), {});
    chunks_.pop_front();
  }
}

void TcpStream::report(Done done, std::error_code error) {
  if (done) {
    loop_.defer([call = std::move(done), error]() mutable { call(error); });
  }
}

// Works out from the state what to report, whether to shut down or close, and what to watch for.
void TcpStream::update() {
  if (closed_) {
    return;
  }
  if (chunks_.empty()) {
    if (std::exchange(owes_drain_, false)) {
      loop_.defer([self = shared_from_this()] {
        if (!self->closed_ && self->handlers_.on_drain) {
          self->handlers_.on_drain(*self);
        }
      });
    }
    if (sending_ == Sending::kEnding) {
      ::shutdown(fd_, SHUT_WR);  // If the peer has gone, the next read says so.
      sending_ = Sending::kShutDown;
    }
  }
  if (sending_ == Sending::kShutDown && peer_ended_) {
    finish({});
    return;
  }
  loop_.modify(watcher_,
               (paused_ || peer_ended_ ? 0 : kReadable) | (chunks_.empty() ? 0 : kWritable));
}

// The close is deferred, so that on_close follows every `done`.
void TcpStream::finish(std::error_code error) {
  if (std::exchange(closed_, true)) {
    return;
  }
  loop_.modify(watcher_, 0);
  queued_ = 0;
  for (Chunk& chunk : std::exchange(chunks_, {})) {
    report(std::move(chunk.done),
           error ? error : std::make_error_code(std::errc::operation_canceled));
  }
  loop_.defer([self = shared_from_this(), error] {
    self->loop_.close(self->watcher_, [self, error] {
      Handlers handlers = std::exchange(self->handlers_, {});
      if (handlers.on_close) {
        handlers.on_close(*self, error);
      }
    });
  });
}

}  // namespace course
