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

using Nothing = std::monostate;

template <typename R>
struct PromiseFor : std::type_identity<Promise<R>> {};
template <typename T>
struct PromiseFor<Promise<T>> : PromiseFor<T> {};
template <>
struct PromiseFor<void> : PromiseFor<Nothing> {};

template <typename T>
class Promise {
 public:
  using Continuation = std::move_only_function<void(const Outcome<T>&)>;

  explicit Promise(EventLoop& loop) : state_(std::make_shared<State>(loop)) {}

  void resolve(T value) const { settle(std::move(value)); }
  void reject(const std::exception_ptr& error) const { settle(std::unexpected(error)); }
  void settle(Outcome<T> outcome) const;

  void when_settled(Continuation continuation) const;

  template <typename F, typename Next = PromiseFor<std::invoke_result_t<F, const T&>>::type>
  Next then(F on_value) const;

  template <typename F>
  Promise recover(F on_error) const;

  template <typename Work>
  void settle_with(Work work) const {
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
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
  if (state_->outcome) {
    return;
  }
  state_->outcome.emplace(std::move(outcome));
  for (Continuation& continuation : std::exchange(state_->waiting, {})) {
    when_settled(std::move(continuation));
  }
  if (!state_->outcome->has_value() && !state_->heeded) {
    state_->loop.defer([state = state_] {
      if (!state->heeded) {
        std::rethrow_exception(state->outcome->error());
      }
    });
  }
}

template <typename T>
void Promise<T>::when_settled(Continuation continuation) const {
  state_->heeded = true;
  if (!state_->outcome) {
    state_->waiting.push_back(std::move(continuation));
    return;
  }
  state_->loop.queue_microtask(
      [state = state_, call = std::move(continuation)]() mutable { call(*state->outcome); });
}

template <typename T>
template <typename F, typename Next>
Next Promise<T>::then(F on_value) const {
  Next next(state_->loop);
  when_settled([next, call = std::move(on_value)](const Outcome<T>& outcome) mutable {
    if (outcome) {
      next.settle_with([&] { return call(*outcome); });
    } else {
      next.reject(outcome.error());
    }
  });
  return next;
}

template <typename T>
template <typename F>
Promise<T> Promise<T>::recover(F on_error) const {
  Promise next(state_->loop);
  when_settled([next, call = std::move(on_error)](const Outcome<T>& outcome) mutable {
    if (outcome) {
      next.resolve(*outcome);
    } else {
      next.settle_with([&] { return call(outcome.error()); });
    }
  });
  return next;
}

}  // namespace course
