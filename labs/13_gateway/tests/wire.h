#pragma once

// The client's end of a connection, for the tests. It shares no code with what it tests.

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "client_bytes.h"
#include "labs/common/testing/loop_case.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {

// How a story shows a payload: as it is, or by its size and a hash.
inline std::string shown(std::string_view payload) {
  if (payload.size() <= 20) {
    return std::string(payload);
  }
  return "(" + std::to_string(payload.size()) + "_bytes_" +
         std::to_string(std::hash<std::string_view>{}(payload) % 100'000) + ")";
}

class Wire {
 public:
  explicit Wire(SteppedLoop& test) : test_(test) {}

  Fd server_end() { return std::move(pair_.server); }

  // Sends until the server takes no more, and returns how much that was.
  std::size_t offer(std::string_view bytes) {
    std::size_t sent = 0;
    for (int stalls = 0; sent < bytes.size() && stalls < 10; let_the_server_read()) {
      const std::size_t more = put(pair_.client, bytes.substr(sent));
      sent += more;
      stalls = more > 0 ? 0 : stalls + 1;
    }
    return sent;
  }

  void say(std::string_view bytes) {
    REQUIRE_MESSAGE(offer(bytes) == bytes.size(), "the server closed, or stopped reading");
  }

  void say_bytewise(std::string_view bytes) {
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      say(bytes.substr(i, 1));
    }
  }

  void half_close() {
    ::shutdown(pair_.client.get(), SHUT_WR);
    test_.turn();
  }

  // Closes, and the loop has yet to find out.
  void vanish() { pair_.client.close(); }

  void hang_up() {
    vanish();
    test_.turn();
  }

  // What has come since the last call, such as "101 text:hi ping: close:1001 end". A response with
  // a body is "200:BODY", and "end" is the end of the stream.
  std::string heard() {
    let_the_server_read();
    for (std::string more; !(more = take(pair_.client)).empty(); let_the_server_read()) {
      inbox_ += more;
    }
    Story story;
    std::string_view rest = inbox_;
    while (!rest.empty()) {
      story.note(rest.starts_with("HTTP/1.1 ") ? take_response(rest) : take_frame(rest));
    }
    raw = std::exchange(inbox_, {});
    if (at_end(pair_.client) && !std::exchange(ended_, true)) {
      story.note("end");
    }
    return story.log;
  }

  std::string raw;  // the bytes of the last heard()

 private:
  // It reads once in an iteration, and its buffer may be small.
  void let_the_server_read() {
    std::size_t before = 0;
    do {
      before = unread(servers_end_);
      test_.turn(4);
    } while (unread(servers_end_) != before);
  }

  static std::string take_response(std::string_view& rest) {
    const std::string status(rest.substr(9, 3));
    rest.remove_prefix(std::min(rest.find("\r\n\r\n"), rest.size() - 4) + 4);
    const std::string_view body = status == "101" ? "" : std::exchange(rest, {});
    return body.empty() ? status : status + ":" + shown(body);
  }

  static std::string take_frame(std::string_view& rest) {
    const auto number = [&](std::size_t bytes) {
      std::size_t value = 0;
      for (; bytes > 0 && !rest.empty(); --bytes, rest.remove_prefix(1)) {
        value = value << 8U | static_cast<unsigned char>(rest[0]);
      }
      return value;
    };
    const std::size_t first = number(1);
    std::size_t length = number(1);
    length = length == 127 ? number(8) : (length == 126 ? number(2) : length);
    const bool known = first == kText || first == kBinary || (first >= kClose && first <= kPong);
    if (!known || length > rest.size()) {
      rest = {};
      return known ? "(part_of_a_frame)" : "(not_a_frame)";
    }
    if (first == kClose && length == 2) {
      return "close:" + std::to_string(number(2));
    }
    const std::string payload = shown(rest.substr(0, length));
    rest.remove_prefix(length);
    const std::string data = first == kText ? "text:" : "binary:";
    return (first < kClose ? data : (first == kPing ? "ping:" : "pong:")) + payload;
  }

  SteppedLoop& test_;
  SocketPair pair_ = nonblocking_pair();
  int servers_end_ = pair_.server.get();
  std::string inbox_;
  bool ended_ = false;
};

}  // namespace course::testing
