#include <system_error>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "socket.h"
#include "task.h"
#include "tcp.h"

namespace course {

// SOLUTION
Task<> echo(Fd client) {
  Socket socket(std::move(client));
  try {
    while (const auto bytes = co_await socket.read()) {
      co_await socket.write(*bytes);
    }
  } catch (const std::system_error&) {
    co_return;  // An error ends this client, and only this client.
  }
}

// END SOLUTION
void serve(const Options& options) {
  EventLoop loop;
  const UseLoop use(loop);
  // SOLUTION task 7
  serve_tcp(loop, listen_on_loopback(options.port),
            [](Fd client) { echo(std::move(client)).detach(); });
  // END SOLUTION
  loop.run();
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve, {"epoll"}); }
