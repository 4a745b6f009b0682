// Lets a claim run the real given/status_flag.h before you have written anything. The quiz compiles
// it with empty files in place of your headers, and these few lines take their place.
#pragma once

#include <deque>
#include <exception>
#include <expected>
#include <functional>
#include <string>
#include <utility>

using Answer = std::expected<std::string, std::exception_ptr>;
using Waiter = std::function<void(const Answer&)>;
using Loader = std::function<void(const std::string& key, Waiter deliver)>;

// Much less than your emitter: it has one event, and has no `on` and no `off`.
template <typename Value>
class Emitter {
 public:
  void once(const char* /*event*/, Waiter listener) { listeners_.push_back(std::move(listener)); }

  // As in Node, a listener that is added meanwhile waits for the next emit.
  void emit(const char* /*event*/, const Value& value) {
    for (auto left = listeners_.size(); left > 0; --left) {
      const Waiter listener = std::move(listeners_.front());
      listeners_.pop_front();
      listener(value);
    }
  }

 private:
  std::deque<Waiter> listeners_;
};
