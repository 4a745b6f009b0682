#include <cstddef>
#include <exception>

#include "autograder/bench/native/peers/pool_rounds.h"
#include "event_loop.h"
#include "thread_pool.h"

namespace bench {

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

}  // namespace bench

int main(int argc, char** argv) { return bench::measure_pool<bench::OurPool>(argc, argv); }
