// An echo server that never waits: one thread asks every socket in turn, for ever.

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <forward_list>
#include <utility>

#include "connection.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

namespace {

int make_nonblocking(const Fd& socket) {
  int on = 1;
  return ::ioctl(socket.get(), FIONBIO, &on);
}

}  // namespace

class Server {
 public:
  explicit Server(Fd listener) : listener_(std::move(listener)) {
    check("ioctl", make_nonblocking(listener_));
  }

  [[noreturn]] void run() {
    for (;;) {
      admit();
      sweep();
    }
  }

 private:
  void admit() {
    while (Fd client{::accept(listener_.get(), nullptr, nullptr)}) {
      if (make_nonblocking(client) == 0) {
        connections_.emplace_front(std::move(client));
      }
    }
  }

  void sweep() {
    auto before = connections_.before_begin();
    for (auto at = connections_.begin(); at != connections_.end();) {
      at->receive();
      at->flush();
      if (at->finished()) {
        at = connections_.erase_after(before);
      } else {
        before = at++;
      }
    }
  }

  Fd listener_;
  std::forward_list<Connection> connections_;
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
