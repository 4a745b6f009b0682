#include "dialer.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

namespace course {

// One dial's walk through its addresses. The watcher of the moment keeps it alive.
class Dialer::Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(EventLoop& loop, std::vector<Address> addresses, Done done)
      : loop_(loop), addresses_(std::move(addresses)), done_(std::move(done)) {}

  void advance() {
    while (next_ < addresses_.size()) {
      if (begin(addresses_[next_++])) {
        return;
      }
    }
    done_(std::unexpected(Problem::kCannotConnect));
  }

 private:
  bool begin(const Address& address) {
    Fd socket(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket ||
        (::connect(socket.get(), address.get(), address.size) < 0 && errno != EINPROGRESS)) {
      return false;
    }
    Fd copy(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) {
      return false;
    }
    socket_ = std::move(socket);
    watcher_ = loop_.watch(std::move(copy), kWritable,
                           [self = shared_from_this()](Events) { self->conclude(); });
    return true;
  }

  void conclude() {
    loop_.close(watcher_);
    int error = 0;
    socklen_t size = sizeof error;
    if (::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == 0) {
      done_(std::move(socket_));
      return;
    }
    socket_.close();
    advance();
  }

  EventLoop& loop_;
  std::vector<Address> addresses_;
  Done done_;
  std::size_t next_ = 0;
  Fd socket_;
  Handle watcher_;
};

Promise<std::string> Dialer::addresses_of(const std::string& host) {
  const auto [entry, is_new] = lookups_.try_emplace(host, loop_);
  if (is_new) {
    const auto text = std::make_shared<std::string>();
    pool_.submit([look_up = look_up_, host, text] { *text = look_up(host); },
                 [this, host, text, promise = entry->second](const std::exception_ptr& error) {
                   lookups_.erase(host);
                   if (error) {
                     promise.reject(error);
                   } else {
                     promise.resolve(std::move(*text));
                   }
                 });
  }
  return entry->second;
}

void Dialer::dial(const std::string& host, std::uint16_t port, Done done) {
  addresses_of(host).when_settled(
      [this, port, done = std::move(done)](const Outcome<std::string>& text) mutable {
        if (text) {
          std::make_shared<Attempt>(loop_, addresses_in(*text, port), std::move(done))->advance();
        } else {
          done(std::unexpected(Problem::kUnknownHost));
        }
      });
}

}  // namespace course
