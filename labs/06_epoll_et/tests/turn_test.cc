#include "turn.h"

#include <doctest/doctest.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstddef>
#include <string>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace doctest {
template <>
struct StringMaker<course::Turn> {
  static String convert(course::Turn turn) {
    if (turn == course::Turn::kBlocked) {
      return "kBlocked";
    }
    return turn == course::Turn::kUnfinished ? "kUnfinished" : "kFinished";
  }
};
}  // namespace doctest

namespace course::testing {
namespace {

constexpr std::size_t kAmple = 1'000'000;

struct Served {
  SocketPair pair = nonblocking_pair();
  Fd& client = pair.client;
  Connection connection{std::move(pair.server)};

  [[nodiscard]] int unread_bytes() const {
    int count = 0;
    check("ioctl", ::ioctl(connection.fd(), FIONREAD, &count));
    return count;
  }

  void make_room_to_send() const {
    const int size = 200'000;
    check("setsockopt", ::setsockopt(connection.fd(), SOL_SOCKET, SO_SNDBUF, &size, sizeof size));
  }
};

TEST_SUITE("take_turn") {
  TEST_CASE_FIXTURE(Served, "is blocked when there is nothing to do") {
    likely("A round that moves nothing does not end the turn with kBlocked.");
    REQUIRE(take_turn(connection, kAmple) == Turn::kBlocked);
  }

  TEST_CASE_FIXTURE(Served, "drains the socket") {
    likely("The turn ends while there are still bytes to read or to send.");
    make_room_to_send();
    const std::size_t sent = put(client, pattern(100'000));
    REQUIRE(take_turn(connection, kAmple) == Turn::kBlocked);
    REQUIRE(unread_bytes() == 0);
    REQUIRE(take(client).size() == sent);
  }

  TEST_CASE_FIXTURE(Served, "finds the end of the stream behind the data") {
    likely(
        "The turn ends after a short read, or does not ask finished(), so it misses the end of the "
        "stream.");
    put(client, "goodbye");
    ::shutdown(client.get(), SHUT_WR);
    REQUIRE(take_turn(connection, kAmple) == Turn::kFinished);
    REQUIRE(take(client) == "goodbye");
  }

  TEST_CASE_FIXTURE(Served, "stops when the budget is spent") {
    likely("The turn does not end with kUnfinished once its budget is spent.");
    make_room_to_send();
    put(client, pattern(150'000));
    REQUIRE(take_turn(connection, 1000) == Turn::kUnfinished);
    REQUIRE(unread_bytes() > 0);
  }

  TEST_CASE_FIXTURE(Served, "reads again once a flush has made room") {
    likely("The turn ends when receive() gives 0, though flush() has just made room to read more.");
    put(client, pattern(150'000));
    INFO("the client does not read, so the connection reaches its high-water mark");
    REQUIRE(take_turn(connection, kAmple) == Turn::kBlocked);
    REQUIRE_FALSE(connection.wants_read());
    INFO("then the socket gains room for everything: one edge, for writing");
    make_room_to_send();
    REQUIRE(take_turn(connection, kAmple) == Turn::kBlocked);
    REQUIRE(unread_bytes() == 0);
    REQUIRE_FALSE(connection.wants_write());
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
