#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

template <typename T>
class Promise;

// The value of a promise that has no result, and only says "done". The function that you give to
// its then() takes a Nothing.
using Nothing = std::monostate;

// The type that then() returns when its function returns R. That is a promise of R. If R is already
// a promise, it is R itself, and not a promise of a promise.
template <typename R>
struct PromiseFor : std::type_identity<Promise<R>> {};
template <typename T>
struct PromiseFor<Promise<T>> : PromiseFor<T> {};
template <>
struct PromiseFor<void> : PromiseFor<Nothing> {};

// An Outcome (a value or an exception) that will be known later. Copies of a Promise share the same
// outcome. Do not use a promise after its loop has been destroyed.
//
// A continuation is a function that is called with the outcome. Every continuation sees the same
// const value, so if T cannot be copied, put it in a shared_ptr.
//
// An unhandled rejection is reported. If a promise is rejected, and still has been given no
// continuation when the next pending phase runs, its exception is thrown in that phase, as if a
// callback had thrown it.
template <typename T>
class Promise {
 public:
  using Continuation = std::move_only_function<void(const Outcome<T>&)>;

  explicit Promise(EventLoop& loop) : state_(std::make_shared<State>(loop)) {}

  // These settle the promise. Only the first call counts, and later calls do nothing.
  void resolve(T value) const { settle(std::move(value)); }
  void reject(const std::exception_ptr& error) const { settle(std::unexpected(error)); }
  void settle(Outcome<T> outcome) const;

  // Adds a continuation. As soon as the promise is settled, each continuation is queued as a
  // separate microtask, in the order in which they were added.
  void when_settled(Continuation continuation) const;

  // Returns a new promise, which is settled with what `on_value(value)` returns or throws. If this
  // promise is rejected, the new one is rejected with the same exception.
  template <typename F,
            typename Next = PromiseFor<std::decay_t<std::invoke_result_t<F, const T&>>>::type>
  Next then(F on_value) const;

  // JavaScript's catch. Returns a new promise. If this promise gets a value, the new one gets the
  // same value. If this promise is rejected, the new one is settled with what
  // `on_error(exception_ptr)` returns or throws.
  template <typename F>
  Promise recover(F on_error) const;

  // Calls `work` now, and settles this promise with what it returns or throws. If `work` returns a
  // promise, this promise is settled when that one is, with the same outcome.
  template <typename Work>
  void settle_with(Work work) const {
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
        static_assert(std::is_same_v<T, Nothing>, "this function must return a value");
        work();
        resolve({});
      } else if constexpr (std::is_same_v<decltype(work()), Promise>) {
        work().when_settled([self = *this](const Outcome<T>& outcome) { self.settle(outcome); });
      } else {
        resolve(work());
      }
    } catch (...) {
      reject(std::current_exception());
    }
  }

 private:
  // The private part is yours to change.
  struct State {
    EventLoop& loop;
    std::optional<Outcome<T>> outcome{};
    std::vector<Continuation> waiting{};
    bool heeded = false;  // true once it has a continuation, so a rejection counts as handled
  };
  std::shared_ptr<State> state_;
};

template <typename T>
void Promise<T>::settle(Outcome<T> outcome) const {
  // SOLUTION task 6
  if (state_->outcome) {
    return;
  }
  if (!outcome && !state_->heeded) {
    state_->loop.defer([state = state_, error = outcome.error()] {
      if (!state->heeded) {
        std::rethrow_exception(error);
      }
    });
  }
  state_->outcome = std::move(outcome);
  for (Continuation& continuation : std::exchange(state_->waiting, {})) {
    when_settled(std::move(continuation));
  }
  // END SOLUTION
}

template <typename T>
void Promise<T>::when_settled(Continuation continuation) const {
  // SOLUTION task 6
  state_->heeded = true;
  if (!state_->outcome) {
    state_->waiting.push_back(std::move(continuation));
    return;
  }
  // The microtask shares the state, since every Promise may be gone before it runs.
  state_->loop.queue_microtask(
      [state = state_, call = std::move(continuation)] mutable { call(*state->outcome); });
  // END SOLUTION
}

template <typename T>
template <typename F, typename Next>
Next Promise<T>::then(F on_value) const {  // NOLINT(*-nodiscard): a chain ends somewhere
  // SOLUTION task 6
  Next next(state_->loop);
  when_settled([next, call = std::move(on_value)](const Outcome<T>& outcome) mutable {
    if (outcome) {
      next.settle_with([&] { return call(*outcome); });
    } else {
      next.reject(outcome.error());
    }
  });
  return next;
  // END SOLUTION
}

template <typename T>
template <typename F>
Promise<T> Promise<T>::recover(F on_error) const {  // NOLINT(*-nodiscard)
  // SOLUTION task 6
  Promise next(state_->loop);
  when_settled([next, call = std::move(on_error)](const Outcome<T>& outcome) mutable {
    if (outcome) {
      next.resolve(*outcome);
    } else {
      next.settle_with([&] { return call(outcome.error()); });
    }
  });
  return next;
  // END SOLUTION
}

}  // namespace course
