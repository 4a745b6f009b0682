// An echo server that sleeps in epoll_wait(), edge-triggered, until something changes.

#include <sys/epoll.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "epoll_set.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "run_queue.h"
#include "turn.h"

namespace course {

// How much one client may send in one turn before the others get theirs.
constexpr std::size_t kTurnBudget = 1048576;

class Server {
 public:
  explicit Server(Fd listener) : acceptor_(std::move(listener)) {}

  // The listener is edge-triggered too, and waits its turn in the same queue.
  [[noreturn]] void run() {
    watched_.add(acceptor_.fd(), EPOLLIN | EPOLLET);
    for (;;) {
      for (const EpollSet::Ready& ready : watched_.wait(runnable_.empty() ? -1 : 0)) {
        runnable_.push(ready.fd);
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
  std::unique_ptr<Connection>& slot(int fd) {
    const auto index = static_cast<std::size_t>(fd);
    if (index >= connections_.size()) {
      connections_.resize(index + 1);
    }
    return connections_[index];
  }

  void admit() {
    while (Fd client = acceptor_.accept()) {
      const int fd = client.get();
      slot(fd) = std::make_unique<Connection>(std::move(client));
      watched_.add(fd, EPOLLIN | EPOLLOUT | EPOLLET);
    }
  }

  void serve(int fd) {
    switch (take_turn(*slot(fd), kTurnBudget)) {
      case Turn::kBlocked:
        break;
      case Turn::kUnfinished:
        runnable_.push(fd);
        break;
      case Turn::kFinished:
        slot(fd).reset();  // Closing the only copy takes it off the interest list.
        break;
    }
  }

  Acceptor acceptor_;
  EpollSet watched_;
  RunQueue runnable_;
  std::deque<std::unique_ptr<Connection>> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
