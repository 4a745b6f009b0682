// Elapsed nanoseconds for each round trip through a pool: ThreadPool, or with --libuv 1 libuv's.
//
// A round is --count jobs, --in-flight at a time: each completion submits the next. A job does
// nothing but set a flag, which its completion checks.

#include <uv.h>

#include <cstddef>
#include <cstdlib>
#include <exception>
#include <string>
#include <vector>

#include "benchmarks/native/rounds.h"
#include "benchmarks/native/stopwatch.h"
#include "event_loop.h"
#include "thread_pool.h"

namespace bench {

// Each side submits a `request`, calls its work() on a worker, and then its done() on the loop.
class OurPool {
 public:
  struct State {};

  explicit OurPool(std::size_t threads) : pool_(loop_, threads) {}

  void submit(auto& request) {
    pool_.submit([&request] { request.work(); },
                 [&request](const std::exception_ptr& error) { request.done(!error); });
  }
  void run() { loop_.run(); }

 private:
  course::EventLoop loop_;
  course::ThreadPool pool_;
};

class UvPool {
 public:
  using State = uv_work_t;  // allocated once, and reused

  explicit UvPool(std::size_t threads) {
    ::setenv("UV_THREADPOOL_SIZE", std::to_string(threads).c_str(), 1);
  }

  template <typename Request>
  void submit(Request& request) {
    request.state.data = &request;
    uv_queue_work(
        loop_, &request.state, [](uv_work_t* job) { static_cast<Request*>(job->data)->work(); },
        [](uv_work_t* job, int status) { static_cast<Request*>(job->data)->done(status == 0); });
  }
  void run() { uv_run(loop_, UV_RUN_DEFAULT); }

 private:
  uv_loop_t* loop_ = uv_default_loop();
};

template <typename Side>
class Experiment {
 public:
  explicit Experiment(const Flags& flags)
      : count_(flags.at("--count")),
        requests_(flags.at("--in-flight"), Request{this}),
        side_(flags.at("--threads")) {
    require(count_ > 0 && !requests_.empty(), "--count and --in-flight cannot be 0");
  }

  Figures round() {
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
    Experiment* owner;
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

void measure(const Flags& flags) {
  if (flags.at("--libuv") != 0) {
    serve_rounds(Experiment<UvPool>(flags));
  } else {
    serve_rounds(Experiment<OurPool>(flags));
  }
}

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, bench::measure,
      {{"--libuv", 0}, {"--threads", 4}, {"--in-flight", 1}, {"--count", 10'000}});
}
