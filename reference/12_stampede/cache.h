#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>

#include "coalescer.h"
#include "event_loop.h"

namespace course {

// Stores loaded values for a limited time. Callers that ask for a missing key at the same time
// share one load. Errors are not stored. A stored value does not keep the loop alive. Waiters and
// loaders may call every method.
class Cache {
 public:
  struct Limits {
    Duration keep_for;  // a value has expired when this much time has passed since its delivery
    Duration timeout;   // the time limit for one load
  };

  Cache(EventLoop& loop, Loader loader, Limits limits);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  // Works like ~Coalescer(). The cache leaves nothing in the loop, except the ticks of waiters
  // whose answers are already known.
  ~Cache();

  // Works like Coalescer::get(), but if the key has a value that has not expired, no load is
  // needed. In that case too, the waiter is called in a tick.
  void get(const std::string& key, Waiter waiter);

  // Tells the cache that the key's value has changed. No get() that comes after this call receives
  // a value from a load that began before this call.
  void invalidate(const std::string& key);

  // The number of values stored. A timer removes each value when it has expired, even if nobody
  // asks for it again.
  [[nodiscard]] std::size_t size() const;

 private:
  // The private part is yours to change.
  struct Entry {
    std::shared_ptr<const Answer> answer;
    Time expires;
    Handle timer;
  };
  // SOLUTION

  void keep(const std::string& key, const std::string& value);
  void drop(const std::string& key);
  // END SOLUTION

  EventLoop& loop_;
  Duration keep_for_;
  Coalescer loads_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace course
