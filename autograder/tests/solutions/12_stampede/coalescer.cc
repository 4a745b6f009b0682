#include "coalescer.h"

#include <exception>

namespace course {

Coalescer::~Coalescer() {
  self_.reset();
  for (const auto& [number, flight] : flights_) {
    loop_.clear(flight.timer);
  }
}

void Coalescer::get(const std::string& key, Waiter waiter) {
  if (const auto found = joinable_.find(key); found != joinable_.end()) {
    flights_.at(found->second).waiters.push_back(std::move(waiter));
    return;
  }
  const Number number = ++last_number_;
  Flight& flight = flights_[number];
  flight.key = key;
  joinable_.emplace(key, number);
  flight.waiters.push_back(std::move(waiter));
  flight.timer = loop_.set_timeout(timeout_, [this, number] {
    land(number, std::unexpected(std::make_exception_ptr(TimedOut())));
  });
  try {
    loader_(key, [weak = std::weak_ptr(self_), number](Answer answer) {
      if (const auto self = weak.lock()) {
        (*self)->land(number, std::move(answer));
      }
    });
  } catch (...) {
    land(number, std::unexpected(std::current_exception()));
  }
}

// Ends a flight, unless it has ended already.
void Coalescer::land(Number number, Answer answer) {
  auto node = flights_.extract(number);
  if (!node) {
    return;
  }
  Flight& flight = node.mapped();
  const auto found = joinable_.find(flight.key);
  const bool current = found != joinable_.end() && found->second == number;
  if (current) {
    joinable_.erase(found);
  }
  loop_.clear(flight.timer);
  const auto shared = std::make_shared<const Answer>(std::move(answer));
  for (Waiter& waiter : flight.waiters) {
    loop_.next_tick([shared, call = std::move(waiter)] mutable { call(*shared); });
  }
  if (current && shared->has_value()) {
    try {
      events_.emit("loaded", flight.key, shared->value());
    } catch (...) {
      loop_.next_tick([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
    }
  }
}

std::size_t Coalescer::flights() const { return flights_.size(); }

void Coalescer::forget(const std::string& key) { joinable_.erase(key); }

}  // namespace course
