// An echo server that never waits: one thread tries every socket in turn, again and again.

#include <fcntl.h>
#include <sys/socket.h>

#include <utility>
#include <vector>

#include "connection.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

class Server {
 public:
  // `listener` is still a blocking socket when it is passed in.
  explicit Server(Fd listener) : listener_(std::move(listener)) {
    // SOLUTION task 3
    const int flags = check("fcntl", ::fcntl(listener_.get(), F_GETFL));
    check("fcntl", ::fcntl(listener_.get(), F_SETFL, flags | O_NONBLOCK));
    // END SOLUTION
  }

  [[noreturn]] void run() {
    for (;;) {
      admit();
      sweep();
    }
  }

 private:
  // Accepts every client that is waiting, and makes a Connection for each.
  void admit() {
    // SOLUTION task 3
    // An accepted socket does not inherit O_NONBLOCK. Whatever the failure (nobody is waiting, or
    // there is no descriptor to give them), the answer is the same: ask again next time round.
    while (Fd client{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
      connections_.emplace_back(std::move(client));
    }
    // END SOLUTION
  }

  // Lets every connection read once and write, and destroys those that have finished.
  void sweep() {
    // SOLUTION task 4
    for (Connection& connection : connections_) {
      connection.receive();  // Once only, so that a client with endless data cannot keep the turn.
      connection.flush();
    }
    std::erase_if(connections_, [](const Connection& each) { return each.finished(); });
    // END SOLUTION
  }

  Fd listener_;
  std::vector<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
