// The echo server once more. This time all that is left to say is what an echo server does.

#include <string_view>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "poller.h"
#include "tcp.h"

namespace course {

void echo(TcpStream& stream, std::string_view bytes) {
  if (!stream.write(bytes)) {
    stream.pause();  // Backpressure: read no more until the client has taken what it is owed.
  }
}

void serve(const Options& options) {
  EventLoop loop(options.model == "poll" ? poll_poller() : epoll_poller());
  serve_tcp(loop, listen_on_loopback(options.port), [&loop](Fd socket) {
    TcpStream::open(loop, std::move(socket),
                    {.on_data = echo, .on_drain = [](TcpStream& stream) { stream.resume(); }});
  });
  loop.run();
}

}  // namespace course

int main(int argc, char** argv) {
  return course::run_server(argc, argv, course::serve, {"epoll", "poll"});
}
