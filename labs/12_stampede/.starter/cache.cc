#include "cache.h"

#include <algorithm>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Cache::Cache(EventLoop& loop, Loader loader, Limits limits)
    : loop_(loop),
      keep_for_(std::min(limits.keep_for, Timers::kLongest)),  // Or adding it could overflow.
      loads_(loop, std::move(loader), limits.timeout) {
  todo(4);
}

Cache::~Cache() {
  todo(4);
}

void Cache::get(const std::string& key, Waiter waiter) {
  todo(4);
}

void Cache::invalidate(const std::string& key) {
  todo(4);
}

std::size_t Cache::size() const {
  todo(4);
}

}  // namespace course
