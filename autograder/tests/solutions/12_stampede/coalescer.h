#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "emitter.h"
#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

using Answer = Outcome<std::string>;
using Waiter = std::move_only_function<void(const Answer&)>;

using Deliver = std::function<void(Answer)>;
using Loader = std::move_only_function<void(const std::string& key, Deliver deliver)>;

struct TimedOut : std::runtime_error {
  TimedOut() : std::runtime_error("timed out") {}
};

class Coalescer {
 public:
  Coalescer(EventLoop& loop, Loader loader, Duration timeout)
      : loop_(loop), loader_(std::move(loader)), timeout_(timeout) {}
  Coalescer(const Coalescer&) = delete;
  Coalescer& operator=(const Coalescer&) = delete;

  ~Coalescer();

  void get(const std::string& key, Waiter waiter);

  void forget(const std::string& key);

  [[nodiscard]] std::size_t flights() const;

  Emitter<std::string, std::string>& events() { return events_; }

 private:
  using Number = std::uint64_t;  // names one flight, and is never used again
  struct Flight {
    std::string key;
    std::list<Waiter> waiters;
    Handle timer{};
  };

  void land(Number number, Answer answer);

  EventLoop& loop_;
  Loader loader_;
  Duration timeout_;
  Emitter<std::string, std::string> events_;
  std::map<Number, Flight> flights_;
  std::map<std::string, Number> joinable_;
  Number last_number_ = 0;
  // Each `deliver` holds this weakly, to learn whether the coalescer is still there.
  std::shared_ptr<Coalescer*> self_ = std::make_shared<Coalescer*>(this);
};

}  // namespace course
