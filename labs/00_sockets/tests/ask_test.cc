#include "ask.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "labs/00_sockets/tests/calls.h"
#include "labs/00_sockets/tests/loopback.h"
#include "labs/common/testing/likely.h"

namespace course::testing {
namespace {

std::string ending_of(const Reply& reply) {
  if (reply.ending == Ending::kClean) {
    return "kClean";
  }
  return reply.ending == Ending::kReset ? "kReset" : "kRefused";
}

void expect_bytes(const std::string& arrived, const std::string& sent) {
  REQUIRE(arrived.size() == sent.size());
  const bool same_bytes = arrived == sent;
  REQUIRE(same_bytes);
}

bool has_half_closed(const Fd& client) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(client.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_state == TCP_FIN_WAIT1 || info.tcpi_state == TCP_FIN_WAIT2;
}

// A connect() to anywhere but `port` is not made. `dialled` says where it would have gone.
void allow_only(const Port& port, Calls& calls, std::string& dialled) {
  calls.before_connect = [&](const sockaddr_in& address) {
    dialled = name_of(address);
    return dialled == port.name() ? 0 : ECONNREFUSED;
  };
}

void expect_to_connect(const Port& port) {
  Calls calls;
  std::string dialled = port.name();
  allow_only(port, calls, dialled);
  likely("connect_misread",
         "open_connection() does not return the connected socket. connect() returns 0 when it "
         "succeeds, and errno then means nothing. Check that sin_family is AF_INET, too.");
  errno = ECONNREFUSED;  // as an earlier call might have left it
  const Fd client = open_connection(port.host, port.number);
  if (dialled != port.name()) {
    likely("wrong_address",
           "connect() is given the wrong address or port. The port must go through htons(), and "
           "the address must come from `host`.");
    FAIL("It was asked for " << port.name() << ", but gave connect() " << dialled << ".");
  }
  const bool returned_a_socket = client.get() >= 0;
  REQUIRE(returned_a_socket);
  likely("closed_too_soon",
         "The descriptor that is returned has been closed already. Only one Fd may own it: return "
         "that Fd itself, and do not make a second one from its number.");
  REQUIRE(is_open(client.get()));
  likely("not_connected",
         "The socket is not a connected, blocking TCP socket. Make it with SOCK_STREAM and no "
         "SOCK_NONBLOCK, and call connect() on it.");
  REQUIRE(peer_port(client.get()) == port.number);
  const bool is_blocking = (::fcntl(client.get(), F_GETFL) & O_NONBLOCK) == 0;
  REQUIRE(is_blocking);
  int type = 0;
  socklen_t size = sizeof type;
  ::getsockopt(client.get(), SOL_SOCKET, SO_TYPE, &type, &size);
  REQUIRE(type == SOCK_STREAM);
}

// Runs `body`, which must leave as many descriptors open as it found.
template <typename Body>
void expect_tidy(const Calls& calls, Body body) {
  const int open_before = open_descriptors();
  body();
  likely("descriptor_leaked",
         "A socket is left open. Put it in an Fd as soon as socket() returns it. The Fd then "
         "closes it on every path, even when an exception is thrown.");
  const int open_after = open_descriptors();
  REQUIRE(open_after == open_before);
  likely("closed_twice",
         "A descriptor is closed twice. An Fd closes its descriptor by itself, so do not also call "
         "::close() on the number.");
  REQUIRE(calls.closed_twice == 0);
}

constexpr const char* kOtherErrors =
    "Only ECONNREFUSED means a refusal. For any other error, call throw_errno(\"connect\"), and "
    "let the exception reach the caller.";

TEST_SUITE("open_connection") {
  TEST_CASE("connects to the address and the port that it is given") {
    expect_to_connect(Port(kLocalhost, true));
    expect_to_connect(Port(kOtherHost, true));
  }

  TEST_CASE("returns an empty Fd when the connection is refused") {
    const Port port(kOtherHost, false);
    Calls calls;
    std::string dialled;
    allow_only(port, calls, dialled);
    expect_tidy(calls, [&] {
      likely("refusal_missed",
             "When connect() fails with ECONNREFUSED, open_connection() must return an empty Fd. "
             "It must not throw, or return the socket.");
      const bool is_empty = !open_connection(port.host, port.number);
      REQUIRE(is_empty);
    });
  }

  TEST_CASE("throws when connect() fails for another reason") {
    const Port port(kOtherHost, false);
    for (const int error : {ETIMEDOUT, ENETUNREACH}) {
      Calls calls;
      calls.before_connect = [error](const sockaddr_in&) { return error; };
      expect_tidy(calls, [&] {
        likely("error_taken_for_refusal", kOtherErrors);
        REQUIRE_THROWS_AS(open_connection(port.host, port.number), std::system_error);
      });
    }
  }
}

// `cause` and `advice` are for the case that the wrong bytes arrive.
void expect_to_send(const std::string& request, std::size_t max_per_send, const char* cause,
                    const char* advice) {
  const Connection connection;
  Calls calls;
  calls.slow_socket = connection.client.get();
  calls.max_per_send = max_per_send;
  likely(cause, advice);
  errno = ECONNRESET;  // as an earlier call might have left it
  const bool returned_true = send_request(connection.client.get(), request);
  REQUIRE(returned_true);
  likely("closed_too_soon",
         "send_request() closes the socket, so the reply cannot be read. Use shutdown(), not "
         "close(), and do not put `socket` in an Fd: it belongs to the caller.");
  REQUIRE(is_open(connection.client.get()));
  likely(
      "no_half_close",
      "send_request() does not half-close, so the server cannot tell that the request is "
      "complete. Call shutdown() with SHUT_WR after the last byte, even if there were no bytes.");
  REQUIRE(has_half_closed(connection.client));
  likely("both_directions_shut",
         "The reading direction is shut down too, so the reply would be lost. Use SHUT_WR.");
  const bool can_still_read = !shows(connection.client.get(), POLLRDHUP);
  REQUIRE(can_still_read);
  likely(cause, advice);
  expect_bytes(request_at(connection.server), request);
}

TEST_SUITE("send_request") {
  TEST_CASE("sends a line of text, and then half-closes") {
    expect_to_send("hello\n", 1000, "request_altered",
                   "send_request() must send exactly the bytes of the request, with nothing added, "
                   "and then return true.");
  }

  TEST_CASE("sends bytes of every value") {
    expect_to_send(pattern(2000), 2000, "bytes_as_text",
                   "The request is treated as a C string, which ends at the first '\\0'. Use "
                   "request.size(), and not strlen().");
  }

  TEST_CASE("half-closes after an empty request") {
    expect_to_send("", 1000, "empty_request",
                   "An empty request is not an error. There is nothing to send, so half-close, and "
                   "return true.");
  }

  TEST_CASE("goes on from the right byte when send() takes only 700 at a time") {
    expect_to_send(pattern(5000), 700, "short_send",
                   "send() returns how many bytes it took, which may be fewer than you gave it. "
                   "Call it again with the rest, until none are left.");
  }

  TEST_CASE("returns false when the connection has been reset") {
    Connection connection;
    reset(connection.server, connection.client.get());
    likely("send_error_missed",
           "When send() returns -1, send_request() must return false. Keep the result in a "
           "ssize_t, since a size_t cannot be negative, and do not use check(), which throws.");
    REQUIRE_FALSE(send_request(connection.client.get(), "anyone there?"));
    // The first failure was ECONNRESET. From now on it is EPIPE, which comes with SIGPIPE.
    REQUIRE_FALSE(send_request(connection.client.get(), "anyone at all?"));
    likely("closed_too_soon", "The socket belongs to the caller, even after an error.");
    REQUIRE(is_open(connection.client.get()));
  }
}

// Calls read_reply() while another thread sends the pieces, and then half-closes. That thread sends
// each piece only when the one before has been read.
Reply read_while_sending(const Connection& connection, const std::vector<std::string>& pieces) {
  const int server = connection.server.get();
  const auto all_read = [&] {
    int unacknowledged = 0;
    ::ioctl(server, SIOCOUTQ, &unacknowledged);
    return unacknowledged == 0 && unread(connection.client.get()) == 0;
  };
  // The first bytes are there before the first recv(), so that a large piece fills its buffer.
  const std::size_t early = put(connection.server, pieces.front());
  wait_for(connection.client.get(), POLLIN);
  const std::jthread sender([&](const std::stop_token& returned) {
    const std::stop_callback wake(returned, [&] { ::shutdown(server, SHUT_RDWR); });
    std::size_t skipped = early;
    for (const std::string_view piece : pieces) {
      const std::string_view rest = piece.substr(std::exchange(skipped, 0));
      ::send(server, rest.data(), rest.size(), MSG_NOSIGNAL);
      spin_until([&] { return returned.stop_requested() || all_read(); }, "the reply to be read");
    }
    ::shutdown(server, SHUT_WR);
  });
  return read_reply(connection.client.get());
}

void expect_clean_end(const Reply& reply, const Connection& connection) {
  likely("end_taken_for_reset",
         "When recv() returns 0, the stream has ended cleanly. Look at errno only when recv() "
         "returns -1: at other times it holds whatever an earlier call left there.");
  REQUIRE(ending_of(reply) == "kClean");
  likely("closed_too_soon",
         "read_reply() closes the socket. Do not close it, or put it in an Fd: it belongs to the "
         "caller.");
  REQUIRE(is_open(connection.client.get()));
}

void expect_to_read(const std::string& sent, const char* cause, const char* advice) {
  const Connection connection;
  deliver(connection.server, connection.client.get(), sent);
  ::shutdown(connection.server.get(), SHUT_WR);
  likely("end_missed", "read_reply() must return when recv() returns 0, and must not throw.");
  errno = ECONNRESET;  // as an earlier call might have left it
  const Reply reply = read_reply(connection.client.get());
  likely(cause, advice);
  expect_bytes(reply.bytes, sent);
  expect_clean_end(reply, connection);
}

void expect_reset_after(const std::string& sent) {
  Connection connection;
  deliver(connection.server, connection.client.get(), sent);
  reset(connection.server, connection.client.get());
  likely("reset_missed",
         "When recv() returns -1, read_reply() must return kReset. Keep the result in a ssize_t, "
         "since a size_t cannot be negative, and do not use check(), which throws.");
  const Reply reply = read_reply(connection.client.get());
  REQUIRE(ending_of(reply) == "kReset");
  likely("bytes_lost_at_reset",
         "After a reset, the reply must still hold exactly the bytes that arrived before it.");
  expect_bytes(reply.bytes, sent);
  likely("closed_too_soon", "The socket belongs to the caller, even after a reset.");
  REQUIRE(is_open(connection.client.get()));
}

TEST_SUITE("read_reply") {
  TEST_CASE("reads a line of text, an empty reply, and another line") {
    for (const char* sent : {"hello\n", "", "bye"}) {
      expect_to_read(sent, "reply_altered",
                     "The reply must hold exactly the bytes that recv() gave in this call. Append "
                     "as many bytes as recv() returned, and not the whole buffer.");
    }
  }

  TEST_CASE("reads bytes of every value") {
    for (const std::string& sent : {std::string("a\0b\0", 4), pattern(2000)}) {
      expect_to_read(sent, "bytes_as_text",
                     "The buffer is treated as a C string, which ends at the first '\\0'. Give "
                     "append() the count that recv() returned.");
    }
  }

  TEST_CASE("reads a reply that arrives in pieces") {
    likely("stops_early",
           "read_reply() stops before the end of the stream, or keeps only some of the pieces. "
           "Append every piece, and go on until recv() returns 0 or -1.");
    const Connection connection;
    const Reply reply = read_while_sending(connection, {"one ", "two.\n", "3", " and four"});
    expect_bytes(reply.bytes, "one two.\n3 and four");
    expect_clean_end(reply, connection);
  }

  TEST_CASE("reads a reply that is larger than its buffer") {
    likely("large_reply",
           "A reply can have any size. Append each piece to the string, and use the buffer again. "
           "recv() may fill the whole buffer, which leaves no room for a '\\0' after the bytes.");
    const Connection connection;
    const std::string sent = pattern(262'144);
    const Reply reply = read_while_sending(connection, {sent});
    expect_bytes(reply.bytes, sent);
    expect_clean_end(reply, connection);
  }

  TEST_CASE("reports a reset") { expect_reset_after(""); }

  TEST_CASE("reports a reset, and keeps the bytes that came before it") {
    expect_reset_after("half a rep");
    expect_reset_after(pattern(8192));
  }
}

// Has ask() talk to a server that calls `answer` as soon as the client has half-closed.
template <typename Answer>
void expect_conversation(const std::string& ending, const std::string& bytes, Answer answer) {
  const Port port(kOtherHost, true);
  const std::string request = pattern(1000);
  Calls calls;
  std::string dialled;
  allow_only(port, calls, dialled);
  expect_tidy(calls, [&] {
    Fd server;
    std::string arrived;
    calls.after_shutdown = [&](int client) {
      server = port.accept();
      arrived = request_at(server);
      deliver(server, client, bytes);
      answer(server, client);
    };
    likely("parts_not_joined",
           "ask() must send the whole request, and return the reply as read_reply() gave it. If a "
           "check of tasks 1 to 3 fails, fix that first.");
    const Reply reply = ask(port.host, port.number, request);
    REQUIRE(ending_of(reply) == ending);
    expect_bytes(arrived, request);
    expect_bytes(reply.bytes, bytes);
  });
}

TEST_SUITE("ask") {
  TEST_CASE("returns the reply, and closes its socket once") {
    for (const std::string& bytes : {pattern(3000), std::string()}) {
      expect_conversation("kClean", bytes, [](Fd& server, int /*client*/) { server.close(); });
    }
  }

  TEST_CASE("returns what came before a reset, and closes its socket once") {
    for (const std::string& bytes : {pattern(3000), std::string()}) {
      expect_conversation("kReset", bytes, reset);
    }
  }

  TEST_CASE("reports a reset that comes just before its half-close") {
    const Port port(kOtherHost, true);
    Calls calls;
    std::string dialled;
    allow_only(port, calls, dialled);
    calls.before_shutdown = [&](int client) {
      Fd server = port.accept();
      reset(server, client);
    };
    expect_tidy(calls, [&] {
      likely("shutdown_error",
             "shutdown() fails if the connection has just been reset. send_request() should then "
             "return false, and not throw, and ask() should return kReset.");
      REQUIRE(ending_of(ask(port.host, port.number, "hello")) == "kReset");
    });
  }

  TEST_CASE("reports a refusal") {
    const Port port(kOtherHost, false);
    Calls calls;
    std::string dialled;
    allow_only(port, calls, dialled);
    expect_tidy(calls, [&] {
      likely(
          "refusal_missed",
          "When open_connection() returns an empty Fd, ask() must return kRefused and no bytes.");
      const Reply reply = ask(port.host, port.number, "hello");
      REQUIRE(ending_of(reply) == "kRefused");
      REQUIRE(reply.bytes.empty());
    });
  }

  TEST_CASE("passes on the exception when connect() fails for another reason") {
    const Port port(kOtherHost, false);
    Calls calls;
    calls.before_connect = [](const sockaddr_in&) { return ETIMEDOUT; };
    expect_tidy(calls, [&] {
      likely("error_taken_for_refusal", kOtherErrors);
      REQUIRE_THROWS_AS(ask(port.host, port.number, "hello"), std::system_error);
    });
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
