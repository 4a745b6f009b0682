#include "echo.h"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <array>
#include <string>
#include <thread>

#include "labs/common/testing/interrupter.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

std::string read_to_end(const Fd& socket) {
  std::string bytes;
  std::array<char, 4096> chunk{};
  for (ssize_t got = 0; (got = ::recv(socket.get(), chunk.data(), chunk.size(), 0)) > 0;) {
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

TEST_SUITE("send_all") {
  TEST_CASE("sends bytes of every value") {
    likely(
        "send_all() does not send exactly the bytes that it is given, or does not return true. "
        "They are not a C string.");
    const SocketPair pair = blocking_pair();
    const std::string sent = pattern(2000);
    REQUIRE(send_all(pair.server.get(), sent));
    const bool arrived_intact = take(pair.client) == sent;
    REQUIRE(arrived_intact);
  }

  TEST_CASE("carries on from the right byte after a short send and after EINTR") {
    likely("send_all() stops after a short send or EINTR, or goes on from the wrong byte.");
    SocketPair pair = blocking_pair();
    const std::string sent = pattern(200'000);
    std::string received;
    const Interrupter interrupter;
    std::thread reader([&] {
      interrupter.interrupt();
      received = read_to_end(pair.client);
    });
    const bool returned_true = send_all(pair.server.get(), sent);
    pair.server.close();
    reader.join();
    REQUIRE(returned_true);
    REQUIRE(received.size() == sent.size());
    const bool arrived_intact = received == sent;
    REQUIRE(arrived_intact);
  }

  TEST_CASE("returns false when the peer has gone") {
    likely("send_all() does not return false when send() fails with a real error.");
    SocketPair pair = blocking_pair();
    pair.client.close();
    REQUIRE_FALSE(send_all(pair.server.get(), "anyone there?"));
  }
}

TEST_SUITE("echo_until_closed") {
  TEST_CASE("echoes to the end of the stream and leaves the socket open") {
    likely(
        "The wrong bytes are echoed, the loop goes on after a recv() of 0, or the socket is "
        "closed. It belongs to the caller.");
    const SocketPair pair = blocking_pair();
    const std::string sent = pattern(200);
    put(pair.client, sent);
    ::shutdown(pair.client.get(), SHUT_WR);
    echo_until_closed(pair.server.get());
    const bool came_back_intact = take(pair.client) == sent;
    REQUIRE(came_back_intact);
    REQUIRE_FALSE(at_end(pair.client));
  }

  TEST_CASE("goes back to waiting after EINTR") {
    likely("EINTR from recv() is taken for the end of the stream, or for an error.");
    const SocketPair pair = blocking_pair();
    const Interrupter interrupter;
    std::thread client([&] {
      interrupter.interrupt();
      put(pair.client, "hello");
      ::shutdown(pair.client.get(), SHUT_WR);
    });
    echo_until_closed(pair.server.get());
    client.join();
    REQUIRE(take(pair.client) == "hello");
  }

  TEST_CASE("returns when the peer has reset the connection") {
    likely(
        "A real error from recv() is thrown, or is tried again for ever. It should end the loop.");
    SocketPair pair = blocking_pair();
    put(pair.server, "closing with this unread is a reset");
    pair.client.close();
    REQUIRE_NOTHROW(echo_until_closed(pair.server.get()));
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
