// The reference's WebSocket waits for a client that is catching up, and for no other.
// test_reference_gateway.py builds this in place of lab 13's own unit tests.

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "labs/13_gateway/tests/wire.h"
#include "websocket.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kPiece = 8192;

struct Behind : SteppedLoop {
  struct Socket final : WebSocket {
    using WebSocket::WebSocket;
    void on_request(const Request& /*request*/) override {}
    void on_message(Opcode /*kind*/, std::string_view /*payload*/) override {}
    void on_closed() override { closed = true; }
    bool closed = false;
  };

  Behind() {
    const int room = 100'000;
    ::setsockopt(pair.server.get(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    socket = std::make_unique<Socket>(setting, std::move(pair.server));
    put(pair.client, upgrade("/"));
    turn();
  }

  void open() {
    socket->accept(kKey);
    take(pair.client);
  }

  void publish(int pieces) {
    while (pieces-- > 0) {
      socket->send(piece);
      owed += piece;
    }
  }

  void read(std::size_t most) {
    std::string bytes(most, '\0');
    const ssize_t count = ::recv(pair.client.get(), bytes.data(), most, MSG_DONTWAIT);
    got.append(bytes, 0, count > 0 ? static_cast<std::size_t>(count) : 0);
    turn();
  }

  void beat() {
    socket->heartbeat();
    turn();
  }

  Setting setting{.loop = loop, .closing = 200ms};
  SocketPair pair = nonblocking_pair();
  std::unique_ptr<Socket> socket;
  std::string piece = encode_frame(Opcode::kBinary, std::string(kPiece, 'x'));
  std::string owed;
  std::string got;
};

TEST_SUITE("slow_readers") {
  // The kernel takes all of 10 pieces, so the stream's own queue shows nothing. It cannot take 96.
  TEST_CASE("a steady reader gets everything, and then the Close frame") {
    for (const int pieces : {10, 96}) {
      Behind test;
      test.open();
      test.publish(pieces);
      test.socket->close(CloseCode::kGoingAway);
      test.owed += encode_close(CloseCode::kGoingAway);
      while (test.got.size() < test.owed.size()) {
        REQUIRE_FALSE(test.socket->closed);
        test.read(5 * kPiece);
        test.sleep(200ms);
      }
      REQUIRE((test.got == test.owed));
      test.sleep(200ms);
      REQUIRE(test.socket->closed);
    }
  }

  TEST_CASE_FIXTURE(Behind, "a steady reader gets all of a long response") {
    owed = http_response(200, std::string(1'000'000, 'x'));
    socket->respond(owed);
    while (got.size() < owed.size()) {
      REQUIRE_FALSE(socket->closed);
      read(100'000);
      sleep(200ms);
    }
    REQUIRE((got == owed));
  }

  TEST_CASE_FIXTURE(Behind, "what it read before the closing does not count") {
    open();
    publish(96);
    beat();
    read(5 * kPiece);
    socket->close(CloseCode::kGoingAway);
    sleep(199ms);
    REQUIRE_FALSE(socket->closed);
    sleep(2ms);
    REQUIRE(socket->closed);
  }

  TEST_CASE("a steady reader outlives the heartbeats while more is published, until it stops") {
    for (const int pieces : {10, 96}) {
      Behind test;
      test.open();
      test.publish(pieces);
      for (int i = 0; i < 30; ++i) {
        test.beat();
        test.read(5 * kPiece);
        test.publish(5);
      }
      test.beat();
      REQUIRE_FALSE(test.socket->closed);
      test.publish(5);
      test.beat();
      REQUIRE(test.socket->closed);
    }
  }

  TEST_CASE_FIXTURE(Behind, "reading is no excuse for a client that was not behind") {
    open();
    beat();
    publish(5);
    read(6 * kPiece);
    beat();
    REQUIRE(socket->closed);
  }
}

}  // namespace
}  // namespace course::testing
