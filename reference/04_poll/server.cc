// An echo server that sleeps in poll() until some socket is ready.

#include <poll.h>

#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "poll_set.h"

namespace course {

// The events to watch for: those that this connection would act on now.
short interest(const Connection& connection) {
  // SOLUTION task 3
  return static_cast<short>((connection.wants_read() ? POLLIN : 0) |
                            (connection.wants_write() ? POLLOUT : 0));
  // END SOLUTION
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: waits, and calls admit() or serve() for each descriptor that is ready.
  [[noreturn]] void run() {
    // SOLUTION task 3
    watched_.add(acceptor_.fd(), POLLIN);
    for (;;) {
      for (const PollSet::Ready& ready : watched_.wait(-1)) {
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
  // Accepts every waiting client, makes a Connection for it, and starts watching it.
  void admit() {
    // SOLUTION task 3
    while (Fd client = acceptor_.accept()) {
      const int fd = client.get();
      watched_.add(fd, POLLIN);
      connections_.emplace(fd, std::move(client));
    }
    // END SOLUTION
  }

  // Lets one ready connection read and write. Then destroys it, or updates its watched events.
  void serve(int fd) {
    // SOLUTION task 3
    Connection& connection = connections_.at(fd);
    // A hang-up or an error is reported whether asked for or not, until it is dealt with. Trying
    // both directions, whatever the event, means that one of the calls meets it.
    connection.receive();
    connection.flush();
    if (connection.finished()) {
      watched_.remove(fd);
      connections_.erase(fd);
    } else {
      watched_.modify(fd, interest(connection));
    }
    // END SOLUTION
  }

  Acceptor acceptor_;
  PollSet watched_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
