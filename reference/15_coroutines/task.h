#pragma once

#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "event_loop.h"
#include "labs/common/callback.h"
#include "promise.h"

namespace course {

// Given. While a UseLoop exists, this_loop() returns its loop. All the code of this lab uses that
// loop, so a coroutine does not need one as a parameter. A Task that has not been detached, and a
// Socket, must be destroyed before the UseLoop is.
class UseLoop {
 public:
  explicit UseLoop(EventLoop& loop) : previous_(std::exchange(current_, &loop)) {}
  UseLoop(const UseLoop&) = delete;
  UseLoop& operator=(const UseLoop&) = delete;
  ~UseLoop() { current_ = previous_; }

 private:
  friend EventLoop& this_loop();
  static inline thread_local EventLoop* current_ = nullptr;
  EventLoop* previous_;
};

inline EventLoop& this_loop() {
  if (UseLoop::current_ == nullptr) {
    std::fputs("this_loop() was called, but no UseLoop exists.\n", stderr);
    std::abort();
  }
  return *UseLoop::current_;
}

// Given. JavaScript's Promise.resolve(value). So `co_await resolved(7)` is JavaScript's `await 7`.
template <typename T>
Promise<T> resolved(T value) {
  Promise<T> promise(this_loop());
  promise.resolve(std::move(value));
  return promise;
}

// Given. `co_return value;` calls return_value(), and `co_return;` calls return_void(). C++ does
// not let one class have both, so Task's promise_type inherits the one that it needs.
template <typename T>
struct Returning {
  void return_value(T value) { result.resolve(std::move(value)); }
  Promise<T> result{this_loop()};
};
template <>
struct Returning<Nothing> {
  void return_void() { result.resolve({}); }  // NOLINT(*-member-function-const)
  Promise<Nothing> result{this_loop()};
};

// Given. An awaiter that suspends the coroutine if `suspends` is true, and does nothing else.
struct SuspendIf : std::suspend_always {
  explicit SuspendIf(bool suspends) : suspends(suspends) {}
  [[nodiscard]] bool await_ready() const noexcept { return !suspends; }
  bool suspends;
};

// What a coroutine returns to its caller. Task<> is for a coroutine that has no value to return.
// A value of type T can be copied, and T has a default constructor.
//
// Calling a coroutine runs it at once, until it first suspends or ends. The Task then owns the
// coroutine's frame. A Task that owns no frame is "empty". You may only cancel an empty Task,
// assign to it, move it or destroy it.
//
// Never cancel a coroutine while it is running. So a coroutine must not cancel itself, or a
// coroutine that owns it or is calling it. The tests never do.
template <typename T = Nothing>
class [[nodiscard]] Task {
 public:
  // The compiler keeps one of these in each frame, and calls its methods. C++ calls it a "promise",
  // but it is not related to lab 10's Promise. You may change it in any way.
  struct promise_type : Returning<T> {
    Task get_return_object() {
      // SOLUTION task 1
      Task task;
      task.frame_ = std::coroutine_handle<promise_type>::from_promise(*this);
      return task;
      // END SOLUTION
    }

    std::suspend_never initial_suspend() noexcept { return {}; }

    // If the coroutine does not suspend here, its frame is destroyed.
    SuspendIf final_suspend() noexcept {
      // SOLUTION task 1
      return SuspendIf(!detached);
      // END SOLUTION
    }

    // Called inside a catch block, when an exception leaves the coroutine's body.
    void unhandled_exception() {
      // SOLUTION task 1
      this->result.reject(std::current_exception());
      // END SOLUTION
    }
    // SOLUTION

    bool detached = false;
    // END SOLUTION
  };

  Task() = default;

  // Both moves leave `other` empty. An assignment cancels the coroutine that this Task had before.
  // You may assume that `other` is not inside that coroutine's frame.
  Task(Task&& other) noexcept {
    // SOLUTION task 1
    frame_ = std::exchange(other.frame_, nullptr);
    // END SOLUTION
  }
  Task& operator=(Task&& other) noexcept {
    // SOLUTION task 1
    Task taken(std::move(other));
    std::swap(frame_, taken.frame_);
    return *this;
    // END SOLUTION
  }

  ~Task() { cancel(); }

  // Destroys the frame now, and leaves this Task empty. If the coroutine has not ended, its local
  // variables are destroyed, it never runs again, and its promise is never settled.
  void cancel() {
    // SOLUTION task 1
    if (const auto frame = std::exchange(frame_, nullptr)) {
      frame.destroy();
    }
    // END SOLUTION
  }

  // Lets the coroutine go on with no owner, and leaves this Task empty. The frame is destroyed when
  // the coroutine ends, or now if it has already ended.
  void detach() {
    // SOLUTION task 1
    if (frame_.done()) {
      cancel();
    } else {
      std::exchange(frame_, nullptr).promise().detached = true;
    }
    // END SOLUTION
  }

  // The promise that is settled when the coroutine ends, with what it returns or throws. It stays
  // valid after the Task has gone. An exception is never lost: if nothing awaits the Task or adds a
  // continuation to this promise, that is an unhandled rejection, and the loop's run() throws it.
  [[nodiscard]] Promise<T> promise() const {
    // SOLUTION task 1
    return frame_.promise().result;
    // END SOLUTION
  }

 private:
  // The private part is yours to change.
  std::coroutine_handle<promise_type> frame_;
};

// SOLUTION
// A continuation cannot be taken back from a promise, so it may be called after the frame that it
// points into has been destroyed. Keep a Lifetime in that frame, and guard the continuation.
class Lifetime {
 public:
  // Returns a function that calls `function`, unless this Lifetime has been destroyed by then.
  template <typename Function>
  [[nodiscard]] auto guard(Function function) const {
    return [alive = std::weak_ptr(token_), call = std::move(function)](const auto& argument) {
      if (!alive.expired()) {
        call(argument);
      }
    };
  }

 private:
  std::shared_ptr<Nothing> token_ = std::make_shared<Nothing>();
};

// END SOLUTION
// What `co_await promise` uses. The coroutine always suspends, even if the promise is already
// settled. It resumes in the microtask in which a continuation would run, if that had been added at
// the moment of the co_await. The co_await then gives a copy of the value, or throws the exception.
//
// The coroutine may be cancelled at any moment before it resumes. It then must not be resumed. An
// exception that it was waiting for counts as handled.
template <typename T>
class PromiseAwaiter {
 public:
  explicit PromiseAwaiter(Promise<T> promise) : promise_(std::move(promise)) {}

  [[nodiscard]] bool await_ready() const {
    // SOLUTION task 2
    return false;
    // END SOLUTION
  }

  void await_suspend(std::coroutine_handle<> waiting) {
    // SOLUTION task 2
    promise_.when_settled(lifetime_.guard([this, waiting](const Outcome<T>& outcome) {
      outcome_ = &outcome;  // await_resume() reads it before resume() returns.
      waiting.resume();
    }));
    // END SOLUTION
  }

  T await_resume() {
    // SOLUTION task 2
    if (!outcome_->has_value()) {
      std::rethrow_exception(outcome_->error());
    }
    return outcome_->value();
    // END SOLUTION
  }

 private:
  // The private part is yours to change.
  Promise<T> promise_;
  // SOLUTION
  const Outcome<T>* outcome_ = nullptr;
  Lifetime lifetime_;
  // END SOLUTION
};

// Given. Awaiting a Task is awaiting its promise. It does not change who owns the Task.
template <typename T>
PromiseAwaiter<T> operator co_await(const Promise<T>& promise) {
  return PromiseAwaiter<T>(promise);
}
template <typename T>
PromiseAwaiter<T> operator co_await(const Task<T>& task) {
  return PromiseAwaiter<T>(task.promise());
}

}  // namespace course
