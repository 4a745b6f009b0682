#include <event2/event.h>
#include <event2/event_struct.h>

#include <cstddef>
#include <cstdint>

#include "autograder/bench/native/peers/timer_handles.h"
#include "autograder/bench/native/peers/timer_rounds.h"

namespace bench {

// Its clock is the precise one, as the others' are.
template <template <typename> class Handles>
class EvTimers {
 public:
  EvTimers(std::size_t live, Tally& tally) : timers_(live), tally_(tally) {
    event_config* config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_PRECISE_TIMER);
    base_ = event_base_new_with_config(config);
    event_config_free(config);
    require(base_ != nullptr, "libevent could not make a loop");
    for (Timer& timer : timers_.all()) {
      timer.owner = this;
      evtimer_assign(&timer.handle, base_, on_timer, &timer);
    }
  }

  void arm(std::size_t timer, std::uint32_t ms) {
    event_base_update_cache_time(base_);
    arm_cached(timer, ms);
  }
  void arm_cached(std::size_t timer, std::uint32_t ms) {
    const timeval delay{.tv_sec = ms / 1000, .tv_usec = suseconds_t{ms % 1000} * 1000};
    evtimer_add(&timers_.take(timer).handle, &delay);
  }
  // It caches the time only while a callback is running.
  void arm_all(auto work) {
    const auto call = [](evutil_socket_t, short, void* argument) {
      (*static_cast<decltype(work)*>(argument))();
    };
    event first{};
    event_assign(&first, base_, -1, 0, call, &work);
    event_active(&first, 0, 0);
    event_base_loop(base_, EVLOOP_ONCE);
  }
  void cancel(std::size_t timer) {
    Timer& found = timers_.of(timer);
    evtimer_del(&found.handle);
    timers_.give_back(found);
  }
  [[nodiscard]] bool active(std::size_t timer) {
    return evtimer_pending(&timers_.of(timer).handle, nullptr) != 0;
  }
  void run() { event_base_dispatch(base_); }

 private:
  struct Timer {
    event handle;
    EvTimers* owner;
  };

  static void on_timer(evutil_socket_t, short, void* argument) {
    auto* timer = static_cast<Timer*>(argument);
    EvTimers* self = timer->owner;
    self->tally_.add(self->timers_.timer_of(*timer));
    self->timers_.give_back(*timer);
  }

  event_base* base_ = nullptr;
  Handles<Timer> timers_;
  Tally& tally_;
};

}  // namespace bench

int main(int argc, char** argv) {
  using bench::EvTimers;
  return bench::measure_timers<EvTimers<bench::ReusedHandles>, EvTimers<bench::PreparedHandles>>(
      argc, argv);
}
