#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <utility>
#include <vector>

#include "labs/common/clock.h"
#include "poller.h"

namespace course {

// Wraps a real poller, but never sleeps: where that would, this moves a ManualClock. It throws
// where a loop would hang. Ready descriptors come highest first, so that no order is right by luck.
class VirtualPoller final : public Poller {
 public:
  VirtualPoller(std::unique_ptr<Poller> real, ManualClock& clock)
      : real_(std::move(real)), clock_(clock) {}

  void add(int fd, Events events) override { real_->add(fd, not_zero(events)); }
  void modify(int fd, Events events) override { real_->modify(fd, not_zero(events)); }
  void remove(int fd) override { real_->remove(fd); }

  std::vector<Ready> wait(int timeout_ms) override {
    if (++waits_without_progress > kMaxWaits) {
      throw std::runtime_error("the loop spins: it keeps polling, and neither sleeps nor ends");
    }
    timeouts.push_back(timeout_ms);
    on_wait(timeout_ms);
    std::vector<Ready> ready = all_that_is_ready();
    if (ready.empty()) {
      if (timeout_ms < 0) {
        throw std::runtime_error("the loop went to sleep with no timeout, and nothing can wake it");
      }
      clock_.advance(std::min<Duration>(std::chrono::milliseconds(timeout_ms),
                                        std::exchange(signal_after, Duration::max())));
    }
    on_return(ready.size());
    return ready;
  }

  std::vector<int> timeouts;                // of every wait so far
  Duration signal_after = Duration::max();  // ends the next sleep early, as a signal would
  std::size_t waits_without_progress = 0;   // a long test sets this back to 0 as it goes
  std::function<void(int timeout_ms)> on_wait = [](int) {};
  std::function<void(std::size_t ready)> on_return = [](std::size_t) {};

 private:
  static constexpr std::size_t kMaxWaits = 2000;

  static Events not_zero(Events events) {
    if (events == 0) {
      throw std::logic_error("the poller was given no events; remove() the descriptor instead");
    }
    return events;
  }

  // One real wait may report only some, so ask until nothing new comes.
  std::vector<Ready> all_that_is_ready() {
    std::map<int, Events> found;
    for (std::size_t before = 0; true; before = found.size()) {
      for (const Ready& each : real_->wait(0)) {
        found[each.fd] = each.events;
      }
      if (found.size() == before) {
        break;
      }
    }
    std::vector<Ready> ready;
    for (const auto& [fd, events] : std::views::reverse(found)) {
      ready.push_back({.fd = fd, .events = events});
    }
    return ready;
  }

  std::unique_ptr<Poller> real_;
  ManualClock& clock_;
};

}  // namespace course
