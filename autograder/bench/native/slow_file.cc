// Clients of lab 11's server, which must have the same current folder.
//
// In each of --count episodes, one client asks for a FIFO that gives its contents after --slow-us.
// Meanwhile twenty others ask for a small file, evenly spaced and whether or not the earlier ones
// have been answered. The figures are the latencies of those.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <fstream>
#include <string>
#include <vector>

#include "autograder/bench/native/asker.h"
#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/sockets.h"
#include "autograder/bench/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

class SlowFile {
 public:
  SlowFile() {
    std::ofstream("small") << "at once";
    course::check("mkfifo", ::mkfifo("slow", 0600));
  }

  Figures round(const Flags& flags) {
    latencies_ = {};
    for (std::size_t episode = 0; episode < flags.at("--count"); ++episode) {
      play(flags.at("--port"), std::chrono::microseconds(flags.at("--slow-us")));
    }
    return {{"median", latencies_.percentile(50)},
            {"p99", latencies_.percentile(99)},
            {"verified", latencies_.size()}};
  }

 private:
  static constexpr int kOthers = 20;
  static constexpr std::chrono::seconds kPatience{5};

  void play(std::size_t port, Clock::duration slow) {
    askers_.clear();
    const Clock::time_point start = Clock::now();
    ask(port, "slow", "at last");
    for (int other = 1; other <= kOthers; ++other) {
      serve_until(start + slow * other / (kOthers + 1));
      ask(port, "small", "at once");
    }
    serve_until(start + slow);
    while (!feed("at last")) {
      require(Clock::now() < start + slow + kPatience, "the server never opened the file");
      serve_until(Clock::now() + std::chrono::microseconds(100));
    }
    while (unanswered_ > 0) {
      edges_.await([this](std::size_t number) { advance(number); });
    }
  }

  void ask(std::size_t port, const std::string& name, const std::string& contents) {
    Asker& asker = askers_.emplace_back(connect_to(port, askers_.size()));
    edges_.add(asker.fd(), askers_.size() - 1);
    asker.ask(name, contents);
    ++unanswered_;
  }

  void serve_until(Clock::time_point deadline) {
    do {
      edges_.await(deadline, [this](std::size_t number) { advance(number); });
    } while (Clock::now() < deadline);
  }

  void advance(std::size_t number) {
    if (askers_[number].advance()) {
      --unanswered_;
      if (number > 0) {
        latencies_.add(askers_[number].started());
      }
    }
  }

  // False if the server has not yet opened it.
  static bool feed(const std::string& contents) {
    const course::Fd fifo(::open("slow", O_WRONLY | O_NONBLOCK));
    if (!fifo && errno == ENXIO) {
      return false;
    }
    course::check("write", ::write(fifo.get(), contents.data(), contents.size()));
    return true;
  }

  Edges edges_;
  std::vector<Asker> askers_;  // the one that asked for the FIFO first
  std::size_t unanswered_ = 0;
  Latencies latencies_;
};

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, [](const bench::Flags& flags) { bench::serve_rounds(bench::SlowFile(), flags); },
      {{"--port", 0}, {"--slow-us", 10'000}, {"--count", 1}});
}
