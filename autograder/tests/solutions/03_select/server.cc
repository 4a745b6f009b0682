// An echo server that sleeps in select() until some socket is ready.

#include <list>
#include <utility>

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

  [[noreturn]] void run() {
    for (;;) {
      SelectSet set = question();
      set.wait();
      serve(set);
      if (set.readable(acceptor_.fd())) {
        admit();
      }
    }
  }

 private:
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

  void serve(const SelectSet& answer) {
    for (auto at = connections_.begin(); at != connections_.end();) {
      const auto current = at++;
      if (answer.readable(current->fd()) || answer.writable(current->fd())) {
        current->receive();
        current->flush();
        if (current->finished()) {
          connections_.erase(current);
        }
      }
    }
  }

  void admit() {
    while (Fd client = acceptor_.accept()) {
      if (SelectSet::fits(client.get())) {
        connections_.emplace_front(std::move(client));
      }
    }
  }

  Acceptor acceptor_;
  std::list<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
