#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>

#include "coalescer.h"
#include "event_loop.h"

namespace course {

// Keeps loaded values for a while, and coalesces the loads. It keeps no errors. A kept value does
// not keep the loop alive. Waiters and loaders may use every method.
class Cache {
 public:
  struct Limits {
    Duration keep_for;  // a value has expired once this long has passed since it was delivered
    Duration timeout;   // for one load
  };

  Cache(EventLoop& loop, Loader loader, Limits limits);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  // As for a Coalescer: it leaves nothing in the loop but waiters whose answers are known.
  ~Cache();

  // As Coalescer::get(), but a value that has not expired needs no load. That waiter too is a tick.
  void get(const std::string& key, Waiter waiter);

  // The key's value has changed. No later get() receives a value from a load that began before
  // this.
  void invalidate(const std::string& key);

  // Values kept. A timer drops each one when it has expired, whether or not it is asked for.
  [[nodiscard]] std::size_t size() const;

 private:
  // The private part is yours to change.
  struct Entry {
    std::shared_ptr<const Answer> answer;
    Time expires;
    Handle timer;
  };

  EventLoop& loop_;
  Duration keep_for_;
  Coalescer loads_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace course
