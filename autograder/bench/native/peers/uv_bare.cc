// An echo server on libuv's uv_poll_t, with no stream.

#include <unistd.h>
#include <uv.h>

#include "autograder/bench/native/peers/bare_echo.h"
#include "autograder/bench/native/peers/uv_check.h"
#include "labs/common/program.h"

namespace bench {

struct Client {
  uv_poll_t watcher;  // first, so that a pointer to it is one to the client
  BareEcho echo;
};

int fd_of(uv_poll_t* watcher) {
  int fd = -1;
  uv_fileno(reinterpret_cast<uv_handle_t*>(watcher), &fd);
  return fd;
}

void on_ready(uv_poll_t* watcher, int status, int /*events*/) {
  BareEcho& echo = reinterpret_cast<Client*>(watcher)->echo;
  const bool owed = echo.owes();
  const int fd = fd_of(watcher);
  if (status < 0 || echo.step(fd) == BareEcho::Next::kClose) {
    uv_close(reinterpret_cast<uv_handle_t*>(watcher),
             [](uv_handle_t* closed) { delete reinterpret_cast<Client*>(closed); });
    ::close(fd);
  } else if (echo.owes() != owed) {
    uv_poll_start(watcher, owed ? UV_READABLE : UV_WRITABLE, on_ready);
  }
}

void on_client(uv_poll_t* listener, int /*status*/, int /*events*/) {
  if (const int fd = accept_from(fd_of(listener)); fd >= 0) {
    auto* client = new Client;
    uv_poll_init(listener->loop, &client->watcher, fd);
    uv_poll_start(&client->watcher, UV_READABLE, on_ready);
  }
}

void serve(const course::Options& options) {
  const course::Fd socket = nonblocking_listener(options.port);
  uv_poll_t listener;
  uv_check("uv_poll_init", uv_poll_init(uv_default_loop(), &listener, socket.get()));
  uv_check("uv_poll_start", uv_poll_start(&listener, UV_READABLE, on_client));
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve); }
