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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

template <typename T>
class Promise;

// What a promise holds when it only says "done". Its then() takes a function of Nothing.
using Nothing = std::monostate;

// What then() returns for a function that returns R: a promise of R, and never of a promise.
template <typename R>
struct PromiseFor : std::type_identity<Promise<R>> {};
template <typename T>
struct PromiseFor<Promise<T>> : PromiseFor<T> {};
template <>
struct PromiseFor<void> : PromiseFor<Nothing> {};

// An Outcome that will be known later. Copies share it. The loop must outlive any use of one. Every
// continuation sees the same const value, so put a T that cannot be copied in a shared_ptr.
//
// If a promise is rejected, and has still been given no continuation when the next pending phase
// comes, its exception is thrown there, as if by a callback.
template <typename T>
class Promise {
 public:
  using Continuation = std::move_only_function<void(const Outcome<T>&)>;

  explicit Promise(EventLoop& loop) : state_(std::make_shared<State>(loop)) {}

  // Only the first of these calls counts.
  void resolve(T value) const { settle(std::move(value)); }
  void reject(const std::exception_ptr& error) const { settle(std::unexpected(error)); }
  void settle(Outcome<T> outcome) const;

  // Each continuation becomes a microtask of its own as soon as the promise is settled, in the
  // order in which they were given.
  void when_settled(Continuation continuation) const;

  // A promise of what `on_value(value)` returns or throws. If this one is rejected, so is that.
  template <typename F,
            typename Next = PromiseFor<std::decay_t<std::invoke_result_t<F, const T&>>>::type>
  Next then(F on_value) const;

  // JavaScript's catch: a promise of this one's value, or else of what `on_error(exception_ptr)`
  // returns or throws.
  template <typename F>
  Promise recover(F on_error) const;

  // Calls `work` now, and settles with what it returns or throws. If it returns a promise, settles
  // when that does.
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
    bool heeded = false;  // it has been given a continuation
  };
  std::shared_ptr<State> state_;
};

template <typename T>
void Promise<T>::settle(Outcome<T> outcome) const {
  todo(6);
}

template <typename T>
void Promise<T>::when_settled(Continuation continuation) const {
  todo(6);
}

template <typename T>
template <typename F, typename Next>
Next Promise<T>::then(F on_value) const {  // NOLINT(*-nodiscard): a chain ends somewhere
  todo(6);
}

template <typename T>
template <typename F>
Promise<T> Promise<T>::recover(F on_error) const {  // NOLINT(*-nodiscard)
  todo(6);
}

}  // namespace course
