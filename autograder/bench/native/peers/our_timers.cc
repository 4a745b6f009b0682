#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "autograder/bench/native/peers/timer_rounds.h"
#include "event_loop.h"

namespace bench {

class OurTimers {
 public:
  OurTimers(std::size_t live, Tally& tally) : handles_(live), tally_(tally) {}

  void arm(std::size_t timer, std::uint32_t ms) {
    handles_[timer] =
        loop_.set_timeout(std::chrono::milliseconds(ms), [this, timer] { tally_.add(timer); });
  }
  void arm_all(auto work) { work(); }
  void cancel(std::size_t timer) { loop_.clear(handles_[timer]); }
  [[nodiscard]] bool active(std::size_t timer) const { return loop_.active(handles_[timer]); }
  void run() { loop_.run(); }

 private:
  course::EventLoop loop_;
  std::vector<course::Handle> handles_;
  Tally& tally_;
};

}  // namespace bench

int main(int argc, char** argv) { return bench::measure_timers<bench::OurTimers>(argc, argv); }
