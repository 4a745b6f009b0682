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

// For the gaps below.
#include "labs/common/todo.h"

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
      todo(1);
    }

    std::suspend_never initial_suspend() noexcept { return {}; }

    // If the coroutine does not suspend here, its frame is destroyed.
    SuspendIf final_suspend() noexcept {
      todo(1);
    }

    // Called inside a catch block, when an exception leaves the coroutine's body.
    void unhandled_exception() {
      todo(1);
    }
  };

  Task() = default;

  // Both moves leave `other` empty. An assignment cancels the coroutine that this Task had before.
  // You may assume that `other` is not inside that coroutine's frame.
  Task(Task&& other) noexcept {
    todo(1);
  }
  Task& operator=(Task&& other) noexcept {
    todo(1);
  }

  ~Task() { cancel(); }

  // Destroys the frame now, and leaves this Task empty. If the coroutine has not ended, its local
  // variables are destroyed, it never runs again, and its promise is never settled.
  void cancel() {
    todo(1);
  }

  // Lets the coroutine go on with no owner, and leaves this Task empty. The frame is destroyed when
  // the coroutine ends, or now if it has already ended.
  void detach() {
    todo(1);
  }

  // The promise that is settled when the coroutine ends, with what it returns or throws. It stays
  // valid after the Task has gone. An exception is never lost: if nothing awaits the Task or adds a
  // continuation to this promise, that is an unhandled rejection, and the loop's run() throws it.
  [[nodiscard]] Promise<T> promise() const {
    todo(1);
  }

 private:
  // The private part is yours to change.
  std::coroutine_handle<promise_type> frame_;
};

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
    todo(2);
  }

  void await_suspend(std::coroutine_handle<> waiting) {
    todo(2);
  }

  T await_resume() {
    todo(2);
  }

 private:
  // The private part is yours to change.
  Promise<T> promise_;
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
