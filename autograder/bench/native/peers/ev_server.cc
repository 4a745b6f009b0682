// An echo server on libevent's bufferevents, which are what it has for a stream.

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/event_struct.h>

#include <csignal>
#include <cstddef>

#include "autograder/bench/native/peers/bare_echo.h"
#include "labs/common/program.h"

namespace bench {

constexpr std::size_t kHighWater = 65536;

void on_data(bufferevent* stream, void* /*argument*/) {
  bufferevent_write_buffer(stream, bufferevent_get_input(stream));
  if (evbuffer_get_length(bufferevent_get_output(stream)) >= kHighWater) {
    bufferevent_disable(stream, EV_READ);
  }
}

// After a half-close this reads the end of the stream again, and now nothing is owed.
void on_drain(bufferevent* stream, void* /*argument*/) { bufferevent_enable(stream, EV_READ); }

void on_end(bufferevent* stream, short what, void* /*argument*/) {
  if ((what & BEV_EVENT_ERROR) != 0 || evbuffer_get_length(bufferevent_get_output(stream)) == 0) {
    bufferevent_free(stream);
  }
}

void on_client(evutil_socket_t listener, short /*events*/, void* base) {
  if (const int fd = accept_from(listener); fd >= 0) {
    auto* stream =
        bufferevent_socket_new(static_cast<event_base*>(base), fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(stream, on_data, on_drain, on_end, nullptr);
    bufferevent_enable(stream, EV_READ);
  }
}

void serve(const course::Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  const course::Fd socket = nonblocking_listener(options.port);
  event_base* base = event_base_new();
  event listener{};
  event_assign(&listener, base, socket.get(), EV_READ | EV_PERSIST, on_client, base);
  event_add(&listener, nullptr);
  event_base_dispatch(base);
}

}  // namespace bench

int main(int argc, char** argv) { return course::run_server(argc, argv, bench::serve); }
