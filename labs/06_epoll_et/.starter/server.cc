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

// How much one client may send in one turn before the others get theirs.
constexpr std::size_t kTurnBudget = 65536;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // For ever: collect edges, then give a turn to every connection that is owed one.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Makes a Connection of every waiting client, and starts watching it.
  void admit() {
    todo(3);
  }

  // Gives one connection a turn, and acts on how it ended.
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
