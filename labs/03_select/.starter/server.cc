// An echo server that sleeps in select() until some socket is ready.

#include <utility>
#include <vector>

#include "acceptor.h"
#include "connection.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "select_set.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: asks which sockets are ready, and serves those.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Accepts every waiting client, and makes a Connection for each one that select() can watch.
  void admit() {
    todo(3);
  }

  Acceptor acceptor_;
  std::vector<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
