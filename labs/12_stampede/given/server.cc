// A client sends a key, and gets its value, which has to come from a slow database.

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "cache.h"
#include "coalescer.h"
#include "event_loop.h"
#include "labs/12_stampede/given/status_flag.h"
#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/program.h"
#include "labs/common/runtime/line_server.h"
#include "tcp.h"

namespace course {

using namespace std::chrono_literals;

Answer failure(const std::string& why) {
  return std::unexpected(std::make_exception_ptr(std::runtime_error(why)));
}

// For experiments: takes three seconds, and fails for a key that starts with "bad".
void query_pretend_database(EventLoop& loop, const std::string& key, Deliver deliver) {
  static int queries = 0;
  eintr::print_line("query " + std::to_string(++queries) + ": " + key);
  loop.set_timeout(3s, [key, deliver = std::move(deliver)] {
    deliver(key.starts_with("bad") ? failure("the query failed") : "the value of " + key);
  });
}

// Starts to connect. Until that has worked or failed, the socket is simply not writable.
Fd connect_to_loopback(std::uint16_t port) {
  Fd socket(check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) < 0 &&
      errno != EINPROGRESS) {
    throw_errno("connect");
  }
  return socket;
}

// With --backend: a connection for each query. The value is all that comes back; nothing is an
// error.
void query_backend(EventLoop& loop, std::uint16_t port, const std::string& key, Deliver deliver) {
  const auto value = std::make_shared<std::string>();
  const auto on_data = [value](TcpStream&, std::string_view bytes) { value->append(bytes); };
  const auto on_close = [value, deliver = std::move(deliver)](TcpStream&, std::error_code error) {
    deliver(error || value->empty() ? failure("the query failed") : *value);
  };
  TcpStream::open(loop, connect_to_loopback(port), {.on_data = on_data, .on_close = on_close})
      ->write(key + "\n");
}

void serve(const Options& options) {
  EventLoop loop;
  const auto query = [&](const std::string& key, const Deliver& deliver) {
    try {
      if (options.backend != 0) {
        query_backend(loop, options.backend, key, deliver);
      } else {
        query_pretend_database(loop, key, deliver);
      }
    } catch (const std::system_error&) {
      deliver(std::unexpected(std::current_exception()));
    }
  };
  const auto serve_with = [&](auto&& source) {
    serve_lines(loop, options.port,
                [&](const std::string& key, const Reply& reply) { source.get(key, reply); });
  };
  if (options.model == "cache") {
    serve_with(Cache(loop, query, {.keep_for = 1h, .timeout = 15min}));
  } else if (options.model == "flag") {
    serve_with(StatusFlag(query));
  } else {
    serve_lines(loop, options.port, query);
  }
}

}  // namespace course

int main(int argc, char** argv) {
  return course::run_server(argc, argv, course::serve, {"cache", "direct", "flag"});
}
