// A load generator for any echo server on 127.0.0.1. It checks every byte that comes back.
//
// Before "ready", it opens --idle and --active connections, and each has one echo. A round is
// --count echoes of --size bytes, shared among the active ones. Each waits for its echo before it
// sends again. With no active connections, a round is one more echo on every idle one.

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/native/echo_client.h"
#include "benchmarks/native/rounds.h"
#include "benchmarks/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

class Load {
 public:
  explicit Load(const Flags& flags)
      : active_(flags.at("--active")), size_(flags.at("--size")), count_(flags.at("--count")) {
    const std::size_t port = flags.at("--port");
    require(port > 0 && port <= UINT16_MAX, "--port must be from 1 to 65535");
    require(size_ > 0 && size_ <= kLargest, "--size must be from 1 byte to 1 GiB");
    noise_.resize(size_ + kMessages);
    std::ranges::generate(noise_, std::minstd_rand());
    // One at a time, so that the server's backlog cannot overflow.
    while (clients_.size() < active_ + flags.at("--idle")) {
      const std::size_t number = clients_.size();
      clients_.emplace_back(static_cast<std::uint16_t>(port), number);
      epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.u64 = number}};
      course::check("epoll_ctl",
                    ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, clients_.back().fd(), &event));
      echo(std::span(clients_).last(1), 1);
    }
  }

  Figures round() {
    const std::size_t before = verified_;
    const double elapsed = time_ns(CLOCK_MONOTONIC, [this] {
      if (active_ > 0) {
        echo(std::span(clients_).first(active_), count_);
      } else {
        echo(clients_, clients_.size());
      }
    });
    return {{"elapsed_ns", elapsed}, {"verified", verified_ - before}};
  }

 private:
  static constexpr std::size_t kLargest = 1U << 30U;
  static constexpr std::size_t kMessages = 65521;
  static constexpr int kPatienceMs = 10'000;

  // Each is a different window on the noise, so an old echo or another client's does not pass.
  std::string_view next_message() {
    return std::string_view(noise_).substr(started_++ % kMessages, size_);
  }

  void echo(std::span<EchoClient> senders, std::size_t count) {
    const std::size_t goal = verified_ + count;
    for (EchoClient& client : senders.first(std::min(count, senders.size()))) {
      client.start(next_message());
    }
    std::array<epoll_event, 256> events;
    while (verified_ < goal) {
      const int ready = ::epoll_wait(epoll_.get(), events.data(), events.size(), kPatienceMs);
      if (ready < 0 && errno == EINTR) {
        continue;
      }
      require(course::check("epoll_wait", ready) > 0, "the server has stopped answering");
      for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(ready))) {
        if (EchoClient& client = clients_[event.data.u64]; client.advance()) {
          ++verified_;
          if (started_ < goal) {
            client.start(next_message());
          }
        }
      }
    }
  }

  std::size_t active_;
  std::size_t size_;
  std::size_t count_;
  std::string noise_;
  course::Fd epoll_{course::check("epoll_create1", ::epoll_create1(0))};
  std::vector<EchoClient> clients_;  // the active ones first
  std::size_t started_ = 0;
  std::size_t verified_ = 0;
};

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, [](const bench::Flags& flags) { bench::serve_rounds(bench::Load(flags)); },
      {{"--port", 0}, {"--idle", 0}, {"--active", 1}, {"--size", 64}, {"--count", 10'000}});
}
