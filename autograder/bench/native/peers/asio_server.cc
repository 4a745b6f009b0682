// The course's echo server, on Boost.Asio's coroutines. It is set up as Asio advises for one
// thread: no locks, and a concrete type of executor.

#include <array>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace bench {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<asio::ip::tcp, Executor>;

// The analyzer does not see a coroutine's promise object being constructed.
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage)
asio::awaitable<void, Executor> echo(Socket socket) {
  std::array<char, 1024> chunk;
  for (;;) {
    const auto [error, got] = co_await socket.async_read_some(asio::buffer(chunk), asio::as_tuple);
    if (error) {
      co_return;
    }
    co_await asio::async_write(socket, asio::buffer(chunk, got));  // An error ends the coroutine.
  }
}

asio::awaitable<void, Executor> accept_all(Acceptor acceptor) {
  for (;;) {
    auto [error, socket] = co_await acceptor.async_accept(asio::as_tuple);
    if (!error) {
      asio::co_spawn(acceptor.get_executor(), echo(std::move(socket)), asio::detached);
    }
  }
}
// NOLINTEND(clang-analyzer-core.CallAndMessage)

void serve(const course::Options& options) {
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  const course::Fd listener = course::listen_on_loopback(options.port);
  Acceptor acceptor(context, asio::ip::tcp::v4(), course::check("dup", ::dup(listener.get())));
  asio::co_spawn(context, accept_all(std::move(acceptor)), asio::detached);
  context.run();
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve, {"epoll"}); }
