// An echo server that sleeps in epoll_wait(), edge-triggered, until something changes.

#include <sys/epoll.h>

#include <cstddef>
#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "epoll_set.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "run_queue.h"
#include "turn.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// How many bytes to receive from one client in one turn, before the other clients get their turns.
constexpr std::size_t kTurnBudget = 65536;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: collects edges, then gives a turn to every connection that needs one.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Accepts every waiting client, makes a Connection for it, and starts watching its socket.
  void admit() {
    todo(3);
  }

  // Gives one connection a turn, and acts on the result of take_turn().
  void serve(int fd) {
    todo(3);
  }

  Acceptor acceptor_;
  EpollSet watched_;
  RunQueue runnable_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
