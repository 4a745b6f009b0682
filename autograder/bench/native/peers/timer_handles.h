#pragma once

// A C library leaves it to its caller to find a handle for each timer. Here are two ways to do so.
// In both, every handle is allocated and initialised once, before anything is timed.

#include <cstddef>
#include <span>
#include <vector>

namespace bench {

// Timer number i always has handle number i. A program can do that only if it knows all its timers
// beforehand.
template <typename Handle>
class PreparedHandles {
 public:
  explicit PreparedHandles(std::size_t live) : all_(live) {}

  std::span<Handle> all() { return all_; }
  Handle& take(std::size_t timer) { return all_[timer]; }
  Handle& of(std::size_t timer) { return all_[timer]; }
  [[nodiscard]] std::size_t timer_of(const Handle& handle) const { return &handle - all_.data(); }
  void give_back(Handle& /*handle*/) {}

 private:
  std::vector<Handle> all_;
};

// A timer takes the handle that was freed last, as it takes a slot in lab 09.
template <typename Handle>
class ReusedHandles {
  struct Numbered : Handle {
    std::size_t timer;
  };

 public:
  explicit ReusedHandles(std::size_t live) : all_(live), by_timer_(live) {
    for (Numbered& handle : all_) {
      free_.push_back(&handle);
    }
  }

  std::span<Numbered> all() { return all_; }
  Handle& take(std::size_t timer) {
    Numbered* handle = free_.back();
    free_.pop_back();
    handle->timer = timer;
    by_timer_[timer] = handle;
    return *handle;
  }
  Handle& of(std::size_t timer) { return *by_timer_[timer]; }
  [[nodiscard]] std::size_t timer_of(const Handle& handle) const {
    return static_cast<const Numbered&>(handle).timer;
  }
  void give_back(Handle& handle) { free_.push_back(static_cast<Numbered*>(&handle)); }

 private:
  std::vector<Numbered> all_;
  std::vector<Numbered*> free_;
  std::vector<Numbered*> by_timer_;
};

}  // namespace bench
