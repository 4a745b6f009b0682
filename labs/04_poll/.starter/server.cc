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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// The events to watch for: those that this connection would act on now.
short interest(const Connection& connection) {
  todo(3);
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: waits, and calls admit() or serve() for each descriptor that is ready.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Accepts every waiting client, makes a Connection for it, and starts watching it.
  void admit() {
    todo(3);
  }

  // Lets one ready connection read and write. Then destroys it, or updates its watched events.
  void serve(int fd) {
    todo(3);
  }

  Acceptor acceptor_;
  PollSet watched_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
