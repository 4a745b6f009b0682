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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

class Server {
 public:
  // `listener` is still a blocking socket when it is passed in.
  explicit Server(Fd listener) : listener_(std::move(listener)) {
    todo(3);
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
    todo(3);
  }

  // Lets every connection read once and write, and destroys those that have finished.
  void sweep() {
    todo(4);
  }

  Fd listener_;
  std::vector<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
