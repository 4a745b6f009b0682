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

// Call this whenever anything about a host has changed, and call it last. It gives waiting fetches
// to idle connections. It dials for the other waiting fetches, if the limit allows. It erases a
// host that has nothing left.
void Network::dispatch(Host& host) {
  todo(4);
}

// Makes a Connection from the socket. If the dial failed, fails the oldest waiting fetch, if any.
void Network::on_dialled(Host& host, std::expected<Fd, Problem> socket) {
  todo(4);
}

// Gives the bytes to the parser, and sends what the parser finds to the renderer.
void Network::on_data(Connection& connection, std::string_view bytes) {
  todo(4);
}

// Ends, fails or requeues the fetch that was using the connection, if any. Destroys the Connection.
void Network::on_closed(Connection& connection, std::error_code error) {
  todo(4);
}

// The page has read `count` more bytes of this fetch's body.
void Network::credit(FetchId id, std::size_t count) {
  todo(5);
}

// The renderer no longer wants this fetch.
void Network::abort(FetchId id) {
  todo(6);
}

}  // namespace course
