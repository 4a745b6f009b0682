// The course's echo server, on libuv. A connection costs one uv_tcp_t. An echo that the socket has
// room for costs one read and one write, with no allocation and no copy.

#include <uv.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "autograder/bench/native/peers/uv_check.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace bench {

// What the socket had no room for.
struct Remainder {
  uv_write_t request;
  std::string bytes;
};

void drop(uv_stream_t* client) {
  if (auto* handle = reinterpret_cast<uv_handle_t*>(client); !uv_is_closing(handle)) {
    uv_close(handle, [](uv_handle_t* closed) { delete reinterpret_cast<uv_tcp_t*>(closed); });
  }
}

void lend_buffer(uv_handle_t*, std::size_t, uv_buf_t* buffer) {
  static std::array<char, 65536> shared;
  *buffer = uv_buf_init(shared.data(), shared.size());
}

void on_read(uv_stream_t* client, ssize_t got, const uv_buf_t* buffer);

void on_written(uv_write_t* request, int status) {
  const std::unique_ptr<Remainder> remainder(static_cast<Remainder*>(request->data));
  if (status < 0 || uv_read_start(request->handle, lend_buffer, on_read) < 0) {
    drop(request->handle);
  }
}

// Backpressure: reads no more until the client has taken these bytes.
void write_later(uv_stream_t* client, std::string_view bytes) {
  uv_read_stop(client);
  auto* remainder = new Remainder{.request = {}, .bytes = std::string(bytes)};
  remainder->request.data = remainder;
  const uv_buf_t buffer = uv_buf_init(remainder->bytes.data(), bytes.size());
  if (uv_write(&remainder->request, client, &buffer, 1, on_written) < 0) {
    delete remainder;
    drop(client);
  }
}

void on_read(uv_stream_t* client, ssize_t got, const uv_buf_t* buffer) {
  if (got < 0) {
    drop(client);  // Even at a half-close: while it is reading, it owes nothing.
  } else if (got > 0) {
    const uv_buf_t reply = uv_buf_init(buffer->base, got);
    const int sent = uv_try_write(client, &reply, 1);
    if (sent < 0 && sent != UV_EAGAIN) {
      drop(client);
    } else if (sent < got) {
      write_later(client, std::string_view(reply.base, reply.len).substr(sent < 0 ? 0 : sent));
    }
  }
}

void on_client(uv_stream_t* listener, int status) {
  if (status < 0) {
    return;
  }
  auto* socket = new uv_tcp_t;
  auto* client = reinterpret_cast<uv_stream_t*>(socket);
  uv_tcp_init(listener->loop, socket);
  if (uv_accept(listener, client) < 0 || uv_tcp_nodelay(socket, 1) < 0 ||
      uv_read_start(client, lend_buffer, on_read) < 0) {
    drop(client);
  }
}

void serve(const course::Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  const course::Fd socket = course::listen_on_loopback(options.port);
  uv_tcp_t listener;
  uv_check("uv_tcp_init", uv_tcp_init(uv_default_loop(), &listener));
  uv_check("uv_tcp_open", uv_tcp_open(&listener, socket.get()));
  uv_check("uv_listen", uv_listen(reinterpret_cast<uv_stream_t*>(&listener), SOMAXCONN, on_client));
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve, {"epoll"}); }
