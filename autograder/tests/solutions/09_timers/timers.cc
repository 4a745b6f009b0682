#include "timers.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace course {

Timers::Id Timers::arm(Duration delay, Duration period, Callback callback) {
  const Id id{next_id_++};
  live_.emplace(id, Timer{.callback = std::move(callback), .period = period});
  push(clock_.now() + std::clamp(delay, kShortest, kLongest), id);
  return id;
}

void Timers::push(Time deadline, Id id) {
  heap_.emplace_back(deadline, next_sequence_++, id);
  std::ranges::push_heap(heap_, Later{});
}

void Timers::pop() {
  std::ranges::pop_heap(heap_, Later{});
  heap_.pop_back();
}

// Each dead entry is dropped once, so this is O(log n) for each cancel(), amortized.
void Timers::tidy() {
  if (heap_.size() > 2 * live_.size() + 64) {
    std::erase_if(heap_, [this](const Entry& entry) { return !live_.contains(entry.id); });
    std::ranges::make_heap(heap_, Later{});
  }
  while (!heap_.empty() && !live_.contains(heap_.front().id)) {
    pop();
  }
}

Timers::Id Timers::after(Duration delay, Callback callback) {
  return arm(delay, Duration::zero(), std::move(callback));
}

std::size_t Timers::size() const { return live_.size(); }

std::optional<Timers::Id> Timers::due(Time now) const {
  if (heap_.empty() || heap_.front().deadline > now) {
    return std::nullopt;
  }
  return heap_.front().id;
}

void Timers::fire_next() {
  const Id id = heap_.front().id;
  pop();
  const auto found = live_.find(id);
  Callback callback = std::move(found->second.callback);
  const Duration period = found->second.period;
  if (period == Duration::zero()) {
    live_.erase(found);
  }
  tidy();

  const Time started = clock_.now();
  // Only an interval that has not been cancelled is still there afterwards.
  const auto rearm = [&] {
    if (const auto still = live_.find(id); still != live_.end()) {
      still->second.callback = std::move(callback);
      push(started + period, id);
    }
  };
  try {
    callback();
  } catch (...) {
    rearm();
    throw;
  }
  rearm();
}

bool Timers::active(Id id) const { return live_.contains(id); }

bool Timers::cancel(Id id) {
  const auto node = live_.extract(id);  // The callback dies with it, when all is in order again.
  tidy();
  return !node.empty();
}

Timers::Id Timers::every(Duration period, Callback callback) {
  return arm(period, std::clamp(period, kShortest, kLongest), std::move(callback));
}

int Timers::timeout_ms() const {
  if (heap_.empty()) {
    return -1;
  }
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(heap_.front().deadline - clock_.now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace course
