#include <uv.h>

#include <cstddef>
#include <cstdlib>
#include <string>

#include "autograder/bench/native/peers/pool_rounds.h"

namespace bench {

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

}  // namespace bench

int main(int argc, char** argv) { return bench::measure_pool<bench::UvPool>(argc, argv); }
