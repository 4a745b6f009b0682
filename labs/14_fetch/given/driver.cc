// A distant web server, to fetch from. Every answer takes a second. It needs only your lab 10.

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "event_loop.h"
#include "labs/common/eintr.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "tcp.h"

namespace course {

constexpr std::size_t kLongestHead = 16384;

void log(int connection, std::string_view event) {
  eintr::print_line("connection " + std::to_string(connection) + ": " + std::string(event));
}

void admit(EventLoop& loop, Fd socket, int number) {
  log(number, "opened");
  TcpStream::Handlers handlers;
  handlers.on_data = [&loop, number, head = std::string()](TcpStream& stream,
                                                           std::string_view bytes) mutable {
    if (head.append(bytes).size() > kLongestHead) {
      stream.close();
    } else if (head.ends_with("\r\n\r\n")) {
      head.clear();
      log(number, "a request");
      loop.set_timeout(std::chrono::seconds(1), [kept = stream.shared_from_this()] {
        kept->write("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello\n");
      });
    }
  };
  handlers.on_close = [number](TcpStream&, std::error_code) { log(number, "closed"); };
  TcpStream::open(loop, std::move(socket), std::move(handlers));
}

void serve(const Options& options) {
  EventLoop loop;
  int count = 0;
  serve_tcp(loop, listen_on_loopback(options.port),
            [&](Fd socket) { admit(loop, std::move(socket), ++count); });
  loop.run();
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
