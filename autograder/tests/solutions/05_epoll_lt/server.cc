// An echo server that sleeps in epoll_wait(), level-triggered, until some socket is ready.

#include <sys/epoll.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "acceptor.h"
#include "connection.h"
#include "epoll_set.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

// The events that this connection would act on now.
std::uint32_t interest(const Connection& connection) {
  return (connection.wants_read() ? std::uint32_t{EPOLLIN} : 0U) |
         (connection.wants_write() ? std::uint32_t{EPOLLOUT} : 0U);
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  [[noreturn]] void run() {
    watched_.add(acceptor_.fd(), EPOLLIN);
    for (;;) {
      bool newcomers = false;
      for (const EpollSet::Ready& ready : watched_.wait(-1)) {
        if (ready.fd == acceptor_.fd()) {
          newcomers = true;
        } else {
          serve(ready.fd);
        }
      }
      if (newcomers) {
        admit();
      }
    }
  }

 private:
  std::unique_ptr<Connection>& slot(int fd) {
    const auto index = static_cast<std::size_t>(fd);
    if (index >= connections_.size()) {
      connections_.resize(index + 1);
    }
    return connections_[index];
  }

  void admit() {
    while (Fd client = acceptor_.accept()) {
      auto& connection = slot(client.get());
      connection = std::make_unique<Connection>(std::move(client));
      watched_.add(connection->fd(), interest(*connection));
    }
  }

  void serve(int fd) {
    auto& connection = slot(fd);
    const std::uint32_t before = interest(*connection);
    connection->receive();
    connection->flush();
    if (connection->finished()) {
      watched_.remove(fd);
      connection.reset();
    } else if (const std::uint32_t after = interest(*connection); after != before) {
      watched_.modify(fd, after);
    }
  }

  Acceptor acceptor_;
  EpollSet watched_;
  std::vector<std::unique_ptr<Connection>> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
