// An echo server that sleeps in epoll_wait(), level-triggered, until some socket is ready.

#include <sys/epoll.h>

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "epoll_set.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

// The events to watch for on this connection: only those that it would act on now.
std::uint32_t interest(const Connection& connection) {
  // SOLUTION task 3
  return (connection.wants_read() ? EPOLLIN : 0U) | (connection.wants_write() ? EPOLLOUT : 0U);
  // END SOLUTION
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: waits, and passes each ready descriptor to admit() or serve().
  [[noreturn]] void run() {
    // SOLUTION task 3
    watched_.add(acceptor_.fd(), EPOLLIN);
    for (;;) {
      for (const EpollSet::Ready& ready : watched_.wait(-1)) {
        if (ready.fd == acceptor_.fd()) {
          admit();
        } else {
          serve(ready.fd);
        }
      }
    }
    // END SOLUTION
  }

 private:
  // Accepts every waiting client, makes a Connection for it, and starts watching its socket.
  void admit() {
    // SOLUTION task 3
    while (Fd client = acceptor_.accept()) {
      const int fd = client.get();
      watched_.add(fd, EPOLLIN);
      connections_.emplace(fd, std::move(client));
    }
    // END SOLUTION
  }

  // Gives one ready connection a turn. Then drops it, or updates the events that it is watched for.
  void serve(int fd) {
    // SOLUTION task 3
    Connection& connection = connections_.at(fd);
    const std::uint32_t before = interest(connection);
    // A hang-up or an error is reported whether asked for or not, until it is dealt with. Trying
    // both directions, whatever the event, means that one of the calls meets it.
    connection.receive();
    connection.flush();
    if (connection.finished()) {
      watched_.remove(fd);
      connections_.erase(fd);
    } else if (interest(connection) != before) {
      watched_.modify(fd, interest(connection));  // A system call now, so only on a change.
    }
    // END SOLUTION
  }

  Acceptor acceptor_;
  EpollSet watched_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
