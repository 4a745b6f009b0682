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

// A loader starts to fetch a key's value. It ends by calling `deliver` on the loop's thread, at
// once or later, or by throwing. Only the first of those counts. `deliver` is always safe to call.
using Deliver = std::function<void(Answer)>;
using Loader = std::move_only_function<void(const std::string& key, Deliver deliver)>;

struct TimedOut : std::runtime_error {
  TimedOut() : std::runtime_error("timed out") {}
};

// Lets all who want a key at the same time share one load of it: a flight. It remembers no answers.
// Waiters, loaders and listeners may use every method.
class Coalescer {
 public:
  // A flight that has not ended `timeout` after it began ends with TimedOut.
  Coalescer(EventLoop& loop, Loader loader, Duration timeout)
      : loop_(loop), loader_(std::move(loader)), timeout_(timeout) {}
  Coalescer(const Coalescer&) = delete;
  Coalescer& operator=(const Coalescer&) = delete;

  // The waiters of flights that have not ended are destroyed uncalled, and nothing of those flights
  // is left in the loop. A waiter may destroy the coalescer; a loader or a listener must not.
  ~Coalescer();

  // Joins the key's flight, or begins one by calling the loader. When the flight ends, each of its
  // waiters becomes a tick of its own, in the order that they came. So get() never calls `waiter`,
  // and one that throws is the loop's affair, and harms no other.
  void get(const std::string& key, Waiter waiter);

  // Lets nobody else join the key's flight, if it has one. That flight still answers its waiters.
  void forget(const std::string& key);

  // Flights that have not ended, forgotten or not.
  [[nodiscard]] std::size_t flights() const;

  // Emits "loaded" (key, value) as a flight ends with a value, unless the flight was forgotten.
  // What a listener throws is thrown again in a tick, after the waiters'.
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
