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

namespace course {

// How much one client may send in one turn before the others get theirs.
constexpr std::size_t kTurnBudget = 65536;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // For ever: collect signals, then give a turn to every connection that is owed one.
  [[noreturn]] void run() {
    arm(acceptor_.fd(), SIGRTMIN);
    runnable_.push(acceptor_.fd());  // Somebody may have connected already.
    while (true) {
      const SignalQueue::Batch batch = signals_.wait(runnable_.empty());
      for (const int fd : batch.fds) {
        runnable_.push(fd);
      }
      if (batch.overflowed) {
        recover();
      }
      for (const int fd : runnable_.take_all()) {
        if (fd == acceptor_.fd()) {
          admit();
        } else {
          serve(fd);
        }
      }
    }
  }

 private:
  // Makes a Connection of every waiting client, and arms it.
  void admit() {
    while (Fd client = acceptor_.accept()) {
      const int fd = client.get();
      connections_.try_emplace(fd, std::move(client));
      arm(fd, SIGRTMIN);
      runnable_.push(fd);  // What came before arming raised no signal.
    }
  }

  // Gives the connection with this descriptor a turn, and acts on how it ended.
  void serve(int fd) {
    const auto found = connections_.find(fd);
    if (found == connections_.end()) {
      return;  // The signal outlived its socket.
    }
    const Turn turn = take_turn(found->second, kTurnBudget);
    if (turn == Turn::kUnfinished) {
      runnable_.push(fd);
    } else if (turn == Turn::kFinished) {
      connections_.erase(found);
    }
  }

  // Makes up for signals that the kernel had no room for.
  void recover() {
    runnable_.push(acceptor_.fd());
    for (const auto& entry : connections_) {
      runnable_.push(entry.first);
    }
  }

  Acceptor acceptor_;
  SignalQueue signals_{SIGRTMIN};
  RunQueue runnable_;
  std::unordered_map<int, Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
