// Both the clients of lab 12's server, and its database. Its first line says where that listens.
//
// In a round, --clients connect, and then all ask for one new key. The database works on --workers
// queries at a time, for --query-us each.

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "autograder/bench/native/asker.h"
#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/sockets.h"
#include "autograder/bench/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

std::string value_of(const std::string& key) { return "the value of " + key; }

class Database {
 public:
  explicit Database(const Flags& flags)
      : cost_(flags.at("--query-us")), free_at_(flags.at("--workers")) {
    require(!free_at_.empty(), "--workers cannot be 0");
    auto* generic = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    course::check("bind", ::bind(fd(), generic, size));
    course::check("listen", ::listen(fd(), SOMAXCONN));
    course::check("getsockname", ::getsockname(fd(), generic, &size));
  }

  [[nodiscard]] int fd() const { return listener_.get(); }
  [[nodiscard]] int port() const { return ntohs(address_.sin_port); }
  [[nodiscard]] std::size_t queries() const { return queries_; }
  [[nodiscard]] bool idle() const { return waiting_.empty(); }
  [[nodiscard]] Clock::time_point next_answer() const { return waiting_.front().due; }

  void admit() {
    while (course::Fd socket{::accept(fd(), nullptr, nullptr)}) {
      Clock::time_point& worker = free_at_[queries_++ % free_at_.size()];
      worker = std::max(worker, Clock::now()) + cost_;
      waiting_.emplace_back(std::move(socket), worker);
    }
  }

  void answer() {
    for (; !idle() && next_answer() <= Clock::now(); waiting_.pop_front()) {
      const int socket = waiting_.front().socket.get();
      const timeval patience{.tv_sec = 5, .tv_usec = 0};
      ::setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
      std::array<char, 100> line{};
      const ssize_t got = ::recv(socket, line.data(), line.size(), 0);
      require(got > 0, "the server sent the database no key");
      const std::string value = value_of({line.data(), static_cast<std::size_t>(got - 1)});
      ::send(socket, value.data(), value.size(), MSG_NOSIGNAL);
    }
  }

 private:
  struct Query {
    course::Fd socket;
    Clock::time_point due;
  };

  course::Fd listener_{course::check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0))};
  sockaddr_in address_ = loopback(0, 0);
  std::chrono::microseconds cost_;
  std::vector<Clock::time_point> free_at_;  // for each worker
  std::deque<Query> waiting_;
  std::size_t queries_ = 0;
};

class Stampede {
 public:
  explicit Stampede(Database& database) : database_(database) {
    edges_.add(database.fd(), kDatabase);
  }

  Figures round(const Flags& flags) {
    const std::size_t before = database_.queries();
    const std::string key = "key" + std::to_string(++keys_);
    std::vector<Asker> askers;
    while (askers.size() < flags.at("--clients")) {
      askers.emplace_back(connect_to(flags.at("--port"), askers.size()));
      edges_.add(askers.back().fd(), askers.size() - 1);
    }
    for (Asker& asker : askers) {
      asker.ask(key, value_of(key));
    }
    Latencies latencies;
    const auto handle = [&](std::size_t number) {
      if (number == kDatabase) {
        database_.admit();
      } else if (askers[number].advance()) {
        latencies.add(askers[number].started());
      }
    };
    while (latencies.size() < askers.size()) {
      if (database_.idle()) {
        edges_.await(handle);
      } else {
        edges_.await(database_.next_answer(), handle);
      }
      database_.answer();
    }
    return {{"queries", database_.queries() - before},
            {"median", latencies.percentile(50)},
            {"p99", latencies.percentile(99)},
            {"verified", latencies.size()}};
  }

 private:
  static constexpr std::size_t kDatabase = SIZE_MAX;

  Database& database_;
  Edges edges_;
  std::size_t keys_ = 0;
};

void measure(const Flags& flags) {
  Database database(flags);
  serve_rounds(Stampede(database), flags, "ready on 127.0.0.1:" + std::to_string(database.port()));
}

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, bench::measure,
      {{"--port", 0}, {"--clients", 100}, {"--workers", 20}, {"--query-us", 20'000}});
}
