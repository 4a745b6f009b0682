// A load generator for any echo server on 127.0.0.1. It checks every byte that comes back.
//
// A round first opens connections until there are --clients, and each new one has one echo. Then it
// is --count echoes of --size bytes, shared among the first --active. Each of those waits for its
// echo before it sends again. The figures are of that second part.

#include <algorithm>
#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "autograder/bench/native/echo_client.h"
#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/sockets.h"
#include "autograder/bench/native/stopwatch.h"

namespace bench {

class Load {
 public:
  explicit Load(const Flags& flags) : size_(flags.at("--size")) {
    require(size_ > 0 && size_ <= kLargest, "--size must be from 1 byte to 1 GiB");
    noise_.resize(size_ + kMessages);
    std::ranges::generate(noise_, std::minstd_rand());
  }

  Figures round(const Flags& flags) {
    edges_.patience_ms = static_cast<int>(flags.at("--patience-ms"));
    grow_to(flags);
    const std::size_t active = flags.at("--active");
    require(active > 0 && active <= clients_.size(), "--active must be from 1 to --clients");
    Latencies latencies;
    const double elapsed = time_ns(CLOCK_MONOTONIC, [&] {
      latencies = echo(std::span(clients_).first(active), flags.at("--count"));
    });
    return {{"elapsed", elapsed},
            {"median", latencies.percentile(50)},
            {"p99", latencies.percentile(99)},
            {"verified", latencies.size()}};
  }

 private:
  static constexpr std::size_t kLargest = 1U << 30U;
  static constexpr std::size_t kMessages = 65521;
  // Fewer than a listen queue holds, and enough that a server which looks at every connection for
  // each wake-up is not woken for each one. The very first comes alone, and so is accepted first.
  static constexpr std::size_t kAtOnce = 500;

  void grow_to(const Flags& flags) {
    while (clients_.size() < flags.at("--clients")) {
      const std::size_t more =
          std::min(clients_.empty() ? 1 : kAtOnce, flags.at("--clients") - clients_.size());
      for (std::size_t i = 0; i < more; ++i) {
        const std::size_t number = clients_.size();
        const bool slow = flags.at("--slow") != 0;
        clients_.emplace_back(connect_to(flags.at("--port"), number, slow), slow);
        edges_.add(clients_.back().fd(), number);
      }
      echo(std::span(clients_).last(more), more);
    }
  }

  // Each is a different window on the noise, so an old echo or another client's does not pass.
  std::string_view next_message() {
    return std::string_view(noise_).substr(messages_++ % kMessages, size_);
  }

  Latencies echo(std::span<EchoClient> senders, std::size_t count) {
    const std::size_t last = messages_ + count;
    for (EchoClient& client : senders.first(std::min(count, senders.size()))) {
      client.start(next_message());
    }
    Latencies latencies;
    while (latencies.size() < count) {
      edges_.await([&](std::size_t number) {
        if (EchoClient& client = clients_[number]; client.advance()) {
          latencies.add(client.started());
          if (messages_ < last) {
            client.start(next_message());
          }
        }
      });
    }
    return latencies;
  }

  std::size_t size_;
  std::string noise_;
  Edges edges_;
  std::vector<EchoClient> clients_;
  std::size_t messages_ = 0;
};

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, [](const bench::Flags& flags) { bench::serve_rounds(bench::Load(flags), flags); },
      {{"--port", 0},
       {"--clients", 1},
       {"--active", 1},
       {"--size", 64},
       {"--slow", 0},
       {"--patience-ms", 5000},
       {"--count", 0}});
}
