#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <string>
#include <utility>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

// A client of the servers of labs 11 and 12. It throws unless the answer is exactly right.
class Asker {
 public:
  explicit Asker(course::Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] Clock::time_point started() const { return started_; }

  void ask(const std::string& line, const std::string& value) {
    started_ = Clock::now();
    unsent_ = line + "\n";
    owed_ = "OK " + value + "\n";
    send();
  }

  // Does all that the socket allows. True, once, when the whole answer and its end have come.
  bool advance() {
    if (!socket_) {
      return false;
    }
    send();
    for (std::array<char, 4096> arrived;;) {
      const ssize_t got = ::recv(fd(), arrived.data(), arrived.size(), 0);
      if (got < 0 && errno == EAGAIN) {
        return false;
      }
      if (course::check("recv", got) == 0) {
        require(answer_ == owed_, "the server gave a wrong answer");
        socket_.close();
        return true;
      }
      answer_.append(arrived.data(), static_cast<std::size_t>(got));
      require(owed_.starts_with(answer_), "the server gave a wrong answer");
    }
  }

 private:
  void send() {
    if (unsent_.empty()) {
      return;
    }
    const ssize_t sent = ::send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN) {
      unsent_.erase(0, static_cast<std::size_t>(course::check("send", sent)));
    }
  }

  course::Fd socket_;
  Clock::time_point started_;
  std::string unsent_;
  std::string owed_;
  std::string answer_;
};

}  // namespace bench
