#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"
#include "ring.h"
#include "session.h"

namespace course::testing {

// A Session, and a kernel that completes its operations only when a test says so. Like the real one
// it keeps a pointer to each buffer. Unlike the real one, ASan can see what it does with that.
class PretendKernel : public Requests {
 public:
  void accept(int /*listener*/) override { FAIL("a session has no reason to accept"); }

  void receive(int fd, std::span<char> into) override {
    REQUIRE(fd == socket_);
    REQUIRE_MESSAGE(!inbox, "it asked for a second receive, with one in flight");
    REQUIRE_MESSAGE(!into.empty(), "a receive with no room gives 0, like the end of the stream");
    inbox = into;
  }

  void send(int fd, std::string_view bytes) override {
    REQUIRE(fd == socket_);
    REQUIRE_MESSAGE(!outbox, "it asked for a second send, which could overtake the first");
    REQUIRE_MESSAGE(!bytes.empty(), "it asked to send nothing");
    outbox = bytes;
    promised = bytes;
  }

  void cancel(int fd, Operation operation) override {
    REQUIRE(fd == socket_);
    cancelled += operation == Operation::kReceive ? "receive" : "send";
  }

  // "receive and send", "receive", "send" or "nothing".
  [[nodiscard]] std::string in_flight() const {
    if (inbox) {
      return outbox ? "receive and send" : "receive";
    }
    return outbox ? "send" : "nothing";
  }

  void expect_a_receive() const {
    if (!inbox) {
      likely("no_receive_beside_send",
             "No receive is in flight, though less than kHighWater is owed. One is needed even "
             "beside a send.");
    }
    REQUIRE_MESSAGE(inbox.has_value(), "no receive is in flight");
  }

  // Completes the receive with as much of `bytes` as it has room for, and returns how much.
  std::size_t arrive(std::string_view bytes) {
    expect_a_receive();
    const std::span<char> room = inbox.value_or(std::span<char>());
    const std::size_t count = bytes.copy(room.data(), room.size());
    end_receive(static_cast<int>(count));
    return count;
  }

  // Completes the send with at most `most` bytes, which go into `echoed`.
  void leave(std::size_t most = std::string::npos) {
    REQUIRE_MESSAGE(outbox.has_value(), "no send is in flight");
    const std::string bytes((copies_late ? outbox.value_or("") : promised).substr(0, most));
    echoed += bytes;
    end_send(static_cast<int>(bytes.size()));
  }

  void end_receive(int result) {
    inbox.reset();
    session.on_received(result);
  }

  void end_send(int result) {
    outbox.reset();
    session.on_sent(result);
  }

  // shutdown() hurries an operation as surely as a cancel does.
  [[nodiscard]] bool was_shut_down() const { return at_end(pair_.client); }

  bool copies_late =
      false;  // whether a send takes its bytes as it completes, or as it is asked for
  std::optional<std::span<char>> inbox;    // of the receive in flight
  std::optional<std::string_view> outbox;  // of the send in flight
  std::string promised;                    // what `outbox` held when it was asked for
  std::string echoed;
  std::string cancelled;

 private:
  SocketPair pair_ = nonblocking_pair();
  int socket_ = pair_.server.get();

 public:
  Session session{std::move(pair_.server), *this};
};

}  // namespace course::testing
