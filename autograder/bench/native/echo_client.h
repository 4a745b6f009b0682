#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <string_view>
#include <thread>
#include <utility>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

// One nonblocking connection to an echo server on 127.0.0.1, with one message in flight at most.
// It throws if the server closes, or sends any byte but the next one owed.
class EchoClient {
 public:
  // A `slow` one pauses for a millisecond before each read.
  EchoClient(course::Fd socket, bool slow) : socket_(std::move(socket)), slow_(slow) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  [[nodiscard]] Clock::time_point started() const { return started_; }

  // `message` must last until it has come back.
  void start(std::string_view message) {
    started_ = Clock::now();
    unsent_ = owed_ = message;
    send();
  }

  // Does all that the socket allows, so edge triggering is enough. True if that ends the echo.
  bool advance() {
    send();
    std::array<char, 65536> arrived;
    do {
      if (slow_) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        send();
      }
      const ssize_t got = ::recv(fd(), arrived.data(), arrived.size(), 0);
      if (got < 0 && errno == EAGAIN) {
        return false;
      }
      require(course::check("recv", got) > 0, "the server closed a connection");
      const std::string_view bytes(arrived.data(), static_cast<std::size_t>(got));
      require(owed_.starts_with(bytes), "the server sent bytes that it did not owe");
      owed_.remove_prefix(bytes.size());
    } while (!owed_.empty());
    return true;
  }

 private:
  void send() {
    while (!unsent_.empty()) {
      const ssize_t sent = ::send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno == EAGAIN) {
        return;
      }
      unsent_.remove_prefix(static_cast<std::size_t>(course::check("send", sent)));
    }
  }

  course::Fd socket_;
  bool slow_;
  Clock::time_point started_;
  std::string_view unsent_;
  std::string_view owed_;
};

}  // namespace bench
