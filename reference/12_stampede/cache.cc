#include "cache.h"

#include <algorithm>
#include <utility>

namespace course {

Cache::Cache(EventLoop& loop, Loader loader, Limits limits)
    : loop_(loop),
      keep_for_(std::min(limits.keep_for, Timers::kLongest)),  // Or adding it could overflow.
      loads_(loop, std::move(loader), limits.timeout) {
  // SOLUTION task 4
  // A waiter would be too late: a get() between the flight's end and its ticks would load again.
  loads_.events().on("loaded", [this](const auto& key, const auto& value) { keep(key, value); });
  // END SOLUTION
}

Cache::~Cache() {
  // SOLUTION task 4
  for (const auto& [key, entry] : entries_) {
    loop_.clear(entry.timer);
  }
  // END SOLUTION
}

void Cache::get(const std::string& key, Waiter waiter) {
  // SOLUTION task 4
  // The timer frees the memory, but it may be late. Only the clock can say what has expired.
  const auto found = entries_.find(key);
  if (found == entries_.end() || loop_.now() >= found->second.expires) {
    loads_.get(key, std::move(waiter));
    return;
  }
  loop_.next_tick(
      [answer = found->second.answer, call = std::move(waiter)] mutable { call(*answer); });
  // END SOLUTION
}

void Cache::invalidate(const std::string& key) {
  // SOLUTION task 4
  drop(key);
  loads_.forget(key);
  // END SOLUTION
}

std::size_t Cache::size() const {
  // SOLUTION task 4
  return entries_.size();
  // END SOLUTION
}

// SOLUTION
void Cache::keep(const std::string& key, const std::string& value) {
  drop(key);  // Or an expired value's timer would drop this one.
  const Handle timer = loop_.set_timeout(keep_for_, [this, key] { drop(key); });
  loop_.unref(timer);
  entries_[key] = {.answer = std::make_shared<const Answer>(value),
                   .expires = loop_.now() + keep_for_,
                   .timer = timer};
}

void Cache::drop(const std::string& key) {
  if (const auto dropped = entries_.extract(key)) {
    loop_.clear(dropped.mapped().timer);
  }
}

// END SOLUTION
}  // namespace course
