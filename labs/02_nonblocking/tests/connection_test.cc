#include "connection.h"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

struct Connected {
  SocketPair pair = nonblocking_pair();
  Fd& client = pair.client;
  Connection connection{std::move(pair.server)};

  // The client sends `bytes`, and the connection is given every chance to receive them.
  std::size_t deliver(std::string_view bytes) {
    std::size_t received = 0;
    for (;;) {
      bytes.remove_prefix(put(client, bytes));
      const std::size_t got = connection.receive();
      if (got == 0) {
        return received;
      }
      REQUIRE(got <= Connection::kHighWater);
      received += got;
    }
  }

  // The client reads, and the connection flushes, until nothing is owed.
  std::string collect() {
    std::string bytes = take(client);
    while (connection.wants_write()) {
      const std::size_t flush_returned = connection.flush();
      const std::string arrived = take(client);
      REQUIRE(flush_returned == arrived.size());
      REQUIRE(flush_returned > 0);
      bytes += arrived;
    }
    return bytes;
  }
};

TEST_SUITE("connection_io") {
  TEST_CASE_FIXTURE(Connected, "having nothing to read is not the end") {
    likely(
        "EAGAIN from recv() is taken for the end of the stream, for an error or for a count; or a "
        "new connection gives a wrong answer.");
    REQUIRE(connection.receive() == 0);
    REQUIRE(connection.flush() == 0);
    REQUIRE(connection.wants_read());
    REQUIRE_FALSE(connection.wants_write());
    REQUIRE_FALSE(connection.finished());
  }

  TEST_CASE_FIXTURE(Connected, "receive queues and flush sends") {
    likely("wrong_bytes_queued",
           "receive() does not queue exactly the bytes that recv() gave, or one of the two methods "
           "returns the wrong count. recv() adds no NUL, so append by length.");
    REQUIRE(deliver("hello") == 5);
    REQUIRE(take(client) == "");
    REQUIRE(connection.wants_write());
    REQUIRE(connection.flush() == 5);
    REQUIRE(take(client) == "hello");
    REQUIRE_FALSE(connection.wants_write());
  }

  TEST_CASE_FIXTURE(Connected, "it queues just the bytes that came, a NUL among them") {
    likely("wrong_bytes_queued",
           "The bytes from recv() are treated as a C string, or more are queued than came. Append "
           "by length.");
    for (const std::string& sent : {std::string("before\0after", 12), std::string("hi")}) {
      REQUIRE(deliver(sent) == sent.size());
      REQUIRE(collect() == sent);
    }
  }

  TEST_CASE_FIXTURE(Connected, "a short write keeps the rest for later") {
    likely(
        "When the socket is full, flush() drops the rest, tries again at once, or takes EAGAIN for "
        "a failure.");
    const std::string sent = pattern(50'000);
    REQUIRE(deliver(sent) == sent.size());
    INFO("the socket has room for only a few thousand bytes");
    REQUIRE(connection.flush() < sent.size());
    REQUIRE(connection.flush() == 0);
    REQUIRE_FALSE(connection.finished());
    REQUIRE(connection.wants_write());
    const bool came_back_intact = collect() == sent;
    REQUIRE(came_back_intact);
  }

  TEST_CASE_FIXTURE(Connected, "reading stops at the high-water mark and resumes below it") {
    likely("high_water_mark",
           "receive() reads with kHighWater or more owed, or wants_read() does not follow how much "
           "is owed.");
    const std::size_t received = deliver(pattern(4 * Connection::kHighWater));
    REQUIRE(received >= Connection::kHighWater);
    REQUIRE(received < 2 * Connection::kHighWater);
    REQUIRE_FALSE(connection.wants_read());
    REQUIRE_FALSE(connection.finished());
    REQUIRE(collect().size() == received);
    REQUIRE(connection.wants_read());
    REQUIRE(connection.receive() > 0);
  }
}

TEST_SUITE("connection_end") {
  TEST_CASE_FIXTURE(Connected, "the end of the stream with nothing owed finishes it") {
    likely("After a recv() of 0 with nothing owed, finished() is false or wants_read() is true.");
    ::shutdown(client.get(), SHUT_WR);
    REQUIRE(connection.receive() == 0);
    REQUIRE(connection.finished());
    REQUIRE_FALSE(connection.wants_read());
  }

  TEST_CASE_FIXTURE(Connected, "after a half-close it finishes only when all is sent") {
    likely(
        "After a recv() of 0, the connection finishes with bytes still owed, or does not finish "
        "once they have gone.");
    const std::string sent = pattern(50'000);
    deliver(sent);
    ::shutdown(client.get(), SHUT_WR);
    REQUIRE(connection.receive() == 0);
    REQUIRE_FALSE(connection.wants_read());
    REQUIRE_FALSE(connection.finished());
    const bool came_back_intact = collect() == sent;
    REQUIRE(came_back_intact);
    REQUIRE(connection.finished());
  }

  TEST_CASE_FIXTURE(Connected, "a failed write finishes it") {
    likely("A send() that fails with a real error does not finish the connection.");
    deliver("never to be delivered");
    client.close();
    REQUIRE(connection.flush() == 0);
    REQUIRE(connection.finished());
    REQUIRE_FALSE(connection.wants_read());
    REQUIRE_FALSE(connection.wants_write());
  }

  TEST_CASE_FIXTURE(Connected, "a failed read finishes it even with bytes owed") {
    likely(
        "A recv() that fails with a real error does not finish the connection while bytes are "
        "owed.");
    deliver(pattern(50'000));
    connection.flush();
    client.close();  // With bytes unread, that is a reset.
    REQUIRE(connection.receive() == 0);
    REQUIRE(connection.finished());
    REQUIRE_FALSE(connection.wants_write());
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
