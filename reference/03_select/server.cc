// An echo server that sleeps in select() until some socket is ready.

#include <utility>
#include <vector>

#include "acceptor.h"
#include "connection.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "select_set.h"

namespace course {

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: asks which sockets are ready, and serves those.
  [[noreturn]] void run() {
    // SOLUTION task 3
    for (;;) {
      SelectSet set = question();
      set.wait();
      for (Connection& connection : connections_) {
        // select() reports an error or a hang-up as readable and writable; the call then finds it.
        if (set.readable(connection.fd()) || set.writable(connection.fd())) {
          connection.receive();
          connection.flush();
        }
      }
      std::erase_if(connections_, [](const Connection& each) { return each.finished(); });
      if (set.readable(acceptor_.fd())) {
        admit();
      }
    }
    // END SOLUTION
  }

 private:
  // SOLUTION
  // Asks only about what would be acted on. An idle socket is always writable, and one that is not
  // being read stays readable: asking about either would keep select() from ever sleeping.
  [[nodiscard]] SelectSet question() const {
    SelectSet set;
    set.watch_read(acceptor_.fd());
    for (const Connection& connection : connections_) {
      if (connection.wants_read()) {
        set.watch_read(connection.fd());
      }
      if (connection.wants_write()) {
        set.watch_write(connection.fd());
      }
    }
    return set;
  }

  // END SOLUTION
  // Accepts every waiting client, and makes a Connection for each one that select() can watch.
  void admit() {
    // SOLUTION task 3
    while (Fd client = acceptor_.accept()) {
      if (SelectSet::fits(client.get())) {
        connections_.emplace_back(std::move(client));
      }
    }
    // END SOLUTION
  }

  Acceptor acceptor_;
  std::vector<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
