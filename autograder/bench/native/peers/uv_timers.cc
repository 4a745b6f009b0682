#include <uv.h>

#include <cstddef>
#include <cstdint>

#include "autograder/bench/native/peers/timer_handles.h"
#include "autograder/bench/native/peers/timer_rounds.h"
#include "autograder/bench/native/peers/uv_check.h"

namespace bench {

// The handles are never closed.
template <template <typename> class Handles>
class UvTimers {
 public:
  UvTimers(std::size_t live, Tally& tally) : handles_(live), tally_(tally) {
    for (uv_timer_t& handle : handles_.all()) {
      uv_check("uv_timer_init", uv_timer_init(loop_, &handle));
      handle.data = this;
    }
  }

  void arm(std::size_t timer, std::uint32_t ms) {
    uv_update_time(loop_);
    arm_cached(timer, ms);
  }
  void arm_cached(std::size_t timer, std::uint32_t ms) {
    uv_timer_start(&handles_.take(timer), on_timer, ms, 0);
  }
  void arm_all(auto work) {
    uv_update_time(loop_);
    work();
  }
  void cancel(std::size_t timer) {
    uv_timer_t& handle = handles_.of(timer);
    uv_timer_stop(&handle);
    handles_.give_back(handle);
  }
  [[nodiscard]] bool active(std::size_t timer) {
    return uv_is_active(reinterpret_cast<const uv_handle_t*>(&handles_.of(timer))) != 0;
  }
  void run() { uv_run(loop_, UV_RUN_DEFAULT); }

 private:
  static void on_timer(uv_timer_t* handle) {
    auto* self = static_cast<UvTimers*>(handle->data);
    self->tally_.add(self->handles_.timer_of(*handle));
    self->handles_.give_back(*handle);
  }

  uv_loop_t* loop_ = uv_default_loop();
  Handles<uv_timer_t> handles_;
  Tally& tally_;
};

}  // namespace bench

int main(int argc, char** argv) {
  using bench::UvTimers;
  return bench::measure_timers<UvTimers<bench::ReusedHandles>, UvTimers<bench::PreparedHandles>>(
      argc, argv);
}
