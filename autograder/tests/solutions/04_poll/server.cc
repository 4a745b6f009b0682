// An echo server that sleeps in poll() until some socket is ready.

#include <poll.h>

#include <map>
#include <ranges>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "poll_set.h"

namespace course {

// The events that this connection would act on now.
short interest(const Connection& connection) {
  return static_cast<short>((connection.wants_read() ? POLLIN : 0) |
                            (connection.wants_write() ? POLLOUT : 0));
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  [[noreturn]] void run() {
    watched_.add(acceptor_.fd(), POLLIN);
    for (;;) {
      const auto batch = watched_.wait(-1);
      for (const PollSet::Ready& ready : std::views::reverse(batch)) {
        if (ready.fd == acceptor_.fd()) {
          admit();
        } else {
          serve(ready.fd);
        }
      }
    }
  }

 private:
  void admit() {
    while (Fd client = acceptor_.accept()) {
      const int fd = client.get();
      watched_.add(fd, interest(connections_.try_emplace(fd, std::move(client)).first->second));
    }
  }

  void serve(int fd) {
    Connection& connection = connections_.at(fd);
    connection.receive();
    connection.flush();
    if (connection.finished()) {
      watched_.remove(fd);
      connections_.erase(fd);
    } else {
      watched_.modify(fd, interest(connection));
    }
  }

  Acceptor acceptor_;
  PollSet watched_;
  std::map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
