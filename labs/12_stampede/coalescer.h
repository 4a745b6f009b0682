#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "emitter.h"
#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

using Answer = Outcome<std::string>;
using Waiter = std::move_only_function<void(const Answer&)>;

// A loader starts to fetch a key's value. To finish, it either calls `deliver` on the loop's thread
// (immediately or later), or throws. Only the first delivery or exception counts. It is always safe
// to call `deliver`.
using Deliver = std::function<void(Answer)>;
using Loader = std::move_only_function<void(const std::string& key, Deliver deliver)>;

struct TimedOut : std::runtime_error {
  TimedOut() : std::runtime_error("timed out") {}
};

// Lets all the callers that want a key at the same time share one load of it. A load in progress,
// together with its waiters, is called a flight. The coalescer does not store answers. Waiters,
// loaders and listeners may call every method.
class Coalescer {
 public:
  // If a flight has not ended when `timeout` has passed since it began, it ends with TimedOut.
  Coalescer(EventLoop& loop, Loader loader, Duration timeout)
      : loop_(loop), loader_(std::move(loader)), timeout_(timeout) {}
  Coalescer(const Coalescer&) = delete;
  Coalescer& operator=(const Coalescer&) = delete;

  // For each flight that has not ended, destroys its waiters without calling them, and leaves
  // nothing of the flight in the loop. A waiter may destroy the coalescer. A loader or a listener
  // must not.
  ~Coalescer();

  // Joins the key's flight. If there is none, begins one by calling the loader. When the flight
  // ends, each of its waiters is queued as a separate tick, in the order in which they joined. So
  // get() itself never calls `waiter`. If a waiter throws, the loop handles the exception as it
  // does for any callback, and the other waiters are not affected.
  void get(const std::string& key, Waiter waiter);

  // If the key has a flight, stops any more callers from joining it. That flight still answers the
  // waiters that it already has.
  void forget(const std::string& key);

  // The number of flights that have not ended, including forgotten ones.
  [[nodiscard]] std::size_t flights() const;

  // When a flight ends with a value, this emits "loaded" with (key, value), unless the flight was
  // forgotten. If a listener throws, the exception is thrown again in a tick, which comes after the
  // ticks of the waiters.
  Emitter<std::string, std::string>& events() { return events_; }

 private:
  // The private part is yours to change.
  struct Flight {
    std::string key;
    std::vector<Waiter> waiters;
    Handle timer;
  };

  EventLoop& loop_;
  Loader loader_;
  Duration timeout_;
  Emitter<std::string, std::string> events_;
  std::unordered_set<std::shared_ptr<Flight>> flights_;
  std::unordered_map<std::string, Flight*> joinable_;
};

}  // namespace course
