// An echo server that sleeps until a signal says that some socket has changed.

#include <csignal>
#include <cstddef>
#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "run_queue.h"
#include "signal_queue.h"
#include "turn.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// How much one client may send in one turn before the others get theirs.
constexpr std::size_t kTurnBudget = 65536;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // For ever: collect signals, then give a turn to every connection that is owed one.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Makes a Connection of every waiting client, and arms it.
  void admit() {
    todo(3);
  }

  // Gives the connection with this descriptor a turn, and acts on how it ended.
  void serve(int fd) {
    todo(3);
  }

  // Makes up for signals that the kernel had no room for.
  void recover() {
    todo(4);
  }

  Acceptor acceptor_;
  SignalQueue signals_{SIGRTMIN};
  RunQueue runnable_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
