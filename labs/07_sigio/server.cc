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

// How many bytes to receive from one client in one turn, before the other clients get their turns.
constexpr std::size_t kTurnBudget = 65536;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // Loops for ever: collects signals, then gives a turn to every connection that needs one.
  [[noreturn]] void run() {
    todo(3);
  }

 private:
  // Accepts every waiting client, makes a Connection for it, and arms its socket.
  void admit() {
    todo(3);
  }

  // Gives the connection with this descriptor a turn, and acts on the result of take_turn().
  void serve(int fd) {
    todo(3);
  }

  // The signal queue was full, so the kernel dropped signals. Makes sure that no work is missed.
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
