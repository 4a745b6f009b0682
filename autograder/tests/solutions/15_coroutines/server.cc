#include <list>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "socket.h"
#include "task.h"
#include "tcp.h"

namespace course {

Task<> echo(Fd client) {
  Socket socket(std::move(client));
  while (const auto bytes = co_await socket.read()) {
    co_await socket.write(*bytes);
  }
}

void serve(const Options& options) {
  EventLoop loop;
  const UseLoop use(loop);
  std::list<Task<>> clients;
  serve_tcp(loop, listen_on_loopback(options.port), [&clients](Fd client) {
    const auto place = clients.insert(clients.end(), echo(std::move(client)));
    // An exception means that the connection failed, which ends only this client.
    place->promise().when_settled([&clients, place](const auto&) { clients.erase(place); });
  });
  loop.run();
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve, {"epoll"}); }
