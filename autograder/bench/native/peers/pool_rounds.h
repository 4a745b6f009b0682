#pragma once

// Elapsed nanoseconds for each round trip through a pool.
//
// A round is --count jobs, --in-flight at a time: each completion submits the next. A job does
// nothing but set a flag, which its completion checks.

#include <cstddef>
#include <vector>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/stopwatch.h"

namespace bench {

// Each side submits a `request`, calls its work() on a worker, and then its done() on the loop.
template <typename Side>
class PoolRounds {
 public:
  explicit PoolRounds(const Flags& flags)
      : count_(flags.at("--count")),
        requests_(flags.at("--in-flight"), Request{this}),
        side_(flags.at("--threads")) {
    require(count_ > 0 && !requests_.empty(), "--count and --in-flight cannot be 0");
  }

  Figures round(const Flags& /*flags*/) {
    submitted_ = verified_ = 0;
    const double elapsed = time_ns(CLOCK_MONOTONIC, [this] {
      for (Request& request : requests_) {
        submit_next(request);
      }
      side_.run();
    });
    require(verified_ == count_, "a job did not run and complete exactly once");
    return {{"round_trip", elapsed / static_cast<double>(count_)}, {"verified", verified_}};
  }

 private:
  // A cache line each, or the flags themselves would make the threads contend.
  struct alignas(64) Request {
    PoolRounds* owner;
    bool worked = false;
    Side::State state{};

    void work() { worked = true; }
    void done(bool succeeded) {
      owner->verified_ += succeeded && worked ? 1 : 0;
      owner->submit_next(*this);
    }
  };

  void submit_next(Request& request) {
    if (submitted_ < count_) {
      ++submitted_;
      request.worked = false;
      side_.submit(request);
    }
  }

  std::size_t count_;
  std::size_t submitted_ = 0;
  std::size_t verified_ = 0;
  std::vector<Request> requests_;
  Side side_;
};

template <typename Side>
int measure_pool(int argc, char** argv) {
  return run_program(argc, argv,
                     [](const Flags& flags) { serve_rounds(PoolRounds<Side>(flags), flags); },
                     {{"--threads", 4}, {"--in-flight", 1}, {"--count", 10'000}});
}

}  // namespace bench
