// An echo server on libevent's events, with no bufferevent. That is its quickest way to echo.

#include <event2/event.h>
#include <event2/event_struct.h>
#include <unistd.h>

#include "autograder/bench/native/peers/bare_echo.h"
#include "labs/common/program.h"

namespace bench {

struct Client {
  event watcher;
  BareEcho echo;
};

void on_ready(evutil_socket_t fd, short /*events*/, void* argument);

void watch(event_base* base, Client* client, int fd) {
  const short events = client->echo.owes() ? EV_WRITE | EV_PERSIST : EV_READ | EV_PERSIST;
  event_assign(&client->watcher, base, fd, events, on_ready, client);
  event_add(&client->watcher, nullptr);
}

void on_ready(evutil_socket_t fd, short /*events*/, void* argument) {
  auto* client = static_cast<Client*>(argument);
  const bool owed = client->echo.owes();
  if (client->echo.step(fd) == BareEcho::Next::kClose) {
    event_del(&client->watcher);
    ::close(fd);
    delete client;
  } else if (client->echo.owes() != owed) {
    event_del(&client->watcher);
    watch(event_get_base(&client->watcher), client, fd);
  }
}

void on_client(evutil_socket_t listener, short /*events*/, void* base) {
  if (const int fd = accept_from(listener); fd >= 0) {
    watch(static_cast<event_base*>(base), new Client, fd);
  }
}

void serve(const course::Options& options) {
  const course::Fd socket = nonblocking_listener(options.port);
  event_base* base = event_base_new();
  event listener{};
  event_assign(&listener, base, socket.get(), EV_READ | EV_PERSIST, on_client, base);
  event_add(&listener, nullptr);
  event_base_dispatch(base);
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve); }
