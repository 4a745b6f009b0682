// An echo server on EventLoop's watchers, with no TcpStream.

#include <memory>
#include <utility>

#include "autograder/bench/native/peers/bare_echo.h"
#include "event_loop.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "tcp.h"

namespace bench {

struct Client {
  course::Handle watcher;
  BareEcho echo;
};

void admit(course::EventLoop& loop, course::Fd socket) {
  auto owned = std::make_unique<Client>();
  Client& client = *owned;
  auto on_ready = [&loop, fd = socket.get(), self = std::move(owned)](course::Events) {
    const bool owed = self->echo.owes();
    if (self->echo.step(fd) == BareEcho::Next::kClose) {
      loop.close(self->watcher);
    } else if (self->echo.owes() != owed) {
      loop.modify(self->watcher, owed ? course::kReadable : course::kWritable);
    }
  };
  client.watcher = loop.watch(std::move(socket), course::kReadable, std::move(on_ready));
}

void serve(const course::Options& options) {
  course::EventLoop loop;
  course::serve_tcp(loop, course::listen_on_loopback(options.port),
                    [&loop](course::Fd socket) { admit(loop, std::move(socket)); });
  loop.run();
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve); }
