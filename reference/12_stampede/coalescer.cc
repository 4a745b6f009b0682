#include "coalescer.h"

#include <exception>

namespace course {

Coalescer::~Coalescer() {
  // SOLUTION task 2
  for (const std::shared_ptr<Flight>& flight : flights_) {
    loop_.clear(flight->timer);
  }
  // END SOLUTION
}

void Coalescer::get(const std::string& key, Waiter waiter) {
  // SOLUTION task 2
  if (const auto found = joinable_.find(key); found != joinable_.end()) {
    found->second->waiters.push_back(std::move(waiter));
    return;
  }
  // The flight is whole before the loader starts, since the loader may end it, or ask to join it.
  const auto flight = std::make_shared<Flight>();
  flight->key = key;
  flight->waiters.push_back(std::move(waiter));
  flights_.insert(flight);
  joinable_[key] = flight.get();
  // It names the flight and not the key, which may by then belong to another.
  const Deliver deliver = [this, weak = std::weak_ptr(flight)](Answer answer) {
    if (const std::shared_ptr<Flight> alive = weak.lock()) {
      end(alive, std::move(answer));
    }
  };
  flight->timer = loop_.set_timeout(
      timeout_, [deliver] { deliver(std::unexpected(std::make_exception_ptr(TimedOut()))); });
  try {
    loader_(key, deliver);
  } catch (...) {
    deliver(std::unexpected(std::current_exception()));
  }
  // END SOLUTION
}

// SOLUTION
void Coalescer::end(const std::shared_ptr<Flight>& flight, Answer answer) {
  if (flights_.erase(flight) == 0) {
    return;
  }
  loop_.clear(flight->timer);
  const auto found = joinable_.find(flight->key);
  const bool forgotten = found == joinable_.end() || found->second != flight.get();
  if (!forgotten) {
    joinable_.erase(found);
  }
  // One copy, however many wait for it.
  const auto shared = std::make_shared<const Answer>(std::move(answer));
  for (Waiter& waiter : flight->waiters) {
    loop_.next_tick([shared, call = std::move(waiter)] mutable { call(*shared); });
  }
  if (forgotten || !shared->has_value()) {
    return;
  }
  // Last, when a listener can do no harm by calling us. Its exception is not the loader's affair.
  try {
    events_.emit("loaded", flight->key, **shared);
  } catch (...) {
    loop_.next_tick([error = std::current_exception()] { std::rethrow_exception(error); });
  }
}

// END SOLUTION
std::size_t Coalescer::flights() const {
  // SOLUTION task 2
  return flights_.size();
  // END SOLUTION
}

void Coalescer::forget(const std::string& key) {
  // SOLUTION task 3
  joinable_.erase(key);
  // END SOLUTION
}

}  // namespace course
