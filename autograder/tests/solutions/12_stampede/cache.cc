#include "cache.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace course {

Cache::Cache(EventLoop& loop, Loader loader, Limits limits)
    : loop_(loop),
      keep_for_(std::min(limits.keep_for, Timers::kLongest)),  // Or adding it could overflow.
      loads_(loop, std::move(loader), limits.timeout) {
  loads_.events().on(
      "loaded", [this](const std::string& key, const std::string& value) { keep(key, value); });
}

Cache::~Cache() { loop_.clear(sweeper_); }

void Cache::get(const std::string& key, Waiter waiter) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end() || found->second->expires <= loop_.now()) {
    loads_.get(key, std::move(waiter));
    return;
  }
  loop_.next_tick(
      [answer = found->second->answer, call = std::move(waiter)] mutable { call(*answer); });
}

void Cache::invalidate(const std::string& key) {
  loads_.forget(key);
  drop(key);
}

std::size_t Cache::size() const { return by_key_.size(); }

void Cache::keep(const std::string& key, const std::string& value) {
  drop(key);
  by_age_.emplace_back(key, std::make_shared<const Answer>(value), loop_.now() + keep_for_);
  by_key_.emplace(key, std::prev(by_age_.end()));
  arm();
}

void Cache::drop(const std::string& key) {
  if (const auto node = by_key_.extract(key)) {
    by_age_.erase(node.mapped());
  }
}

void Cache::sweep() {
  while (!by_age_.empty() && by_age_.front().expires <= loop_.now()) {
    drop(by_age_.front().key);
  }
  arm();
}

// A timer whose entry has been dropped is left to fire: it finds nothing, and is armed again.
void Cache::arm() {
  if (by_age_.empty() || loop_.active(sweeper_)) {
    return;
  }
  sweeper_ = loop_.set_timeout(by_age_.front().expires - loop_.now(), [this] { sweep(); });
  loop_.unref(sweeper_);
}

}  // namespace course
