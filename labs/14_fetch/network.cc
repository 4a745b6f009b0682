#include "network.h"

#include <algorithm>
#include <optional>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

using enum Message::Kind;

// Queues a new fetch for its host, or fails it with kBadUrl.
void Network::start(FetchId id, std::string_view address) {
  todo(4);
}

// Call it last, whenever anything about a host has changed. It gives waiting fetches to idle
// connections, dials for the rest if there is room, and erases a host that has nothing left.
void Network::dispatch(Host& host) {
  todo(4);
}

// Makes a Connection of the socket. With none, fails the oldest fetch that is waiting, if any is.
void Network::on_dialled(Host& host, std::expected<Fd, Problem> socket) {
  todo(4);
}

// Passes what the parser finds on to the renderer.
void Network::on_data(Connection& connection, std::string_view bytes) {
  todo(4);
}

// Sees to the fetch that it was carrying, if any, and destroys the Connection.
void Network::on_closed(Connection& connection, std::error_code error) {
  todo(4);
}

// The page has read `count` more bytes of this fetch's body.
void Network::credit(FetchId id, std::size_t count) {
  todo(5);
}

// The renderer has given this fetch up.
void Network::abort(FetchId id) {
  todo(6);
}

}  // namespace course
