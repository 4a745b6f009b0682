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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// The events to watch for on this connection: only those that it would act on now.
std::uint32_t interest(const Connection& connection) {
  todo(3);
}

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: waits, and passes each ready descriptor to admit() or serve().
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Accepts every waiting client, makes a Connection for it, and starts watching its socket.
  void admit() {
    todo(3);
  }

  // Gives one ready connection a turn. Then drops it, or updates the events that it is watched for.
  void serve(int fd) {
    todo(3);
  }

  Acceptor acceptor_;
  EpollSet watched_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
