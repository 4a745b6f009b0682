#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <utility>
#include <vector>

#include "labs/common/callback.h"
#include "task.h"

namespace course {

// SOLUTION
// Resumes its coroutine from the continuation that brings the last value, or the first exception.
template <typename T>
class AllAwaiter {
 public:
  explicit AllAwaiter(const std::vector<Task<T>>& tasks)
      : tasks_(tasks), values_(tasks.size()), missing_(tasks.size()) {}

  [[nodiscard]] bool await_ready() const { return tasks_.empty(); }

  void await_suspend(std::coroutine_handle<> waiting) {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      tasks_[i].promise().when_settled(lifetime_.guard([this, i, waiting](const Outcome<T>& got) {
        if (got) {
          values_[i] = *got;
        } else {
          error_ = got.error();
        }
        if (error_ || --missing_ == 0) {
          waiting.resume();  // This destroys the awaiter, so later continuations do nothing.
        }
      }));
    }
  }

  std::vector<T> await_resume() {
    if (error_) {
      std::rethrow_exception(error_);
    }
    return std::move(values_);
  }

 private:
  const std::vector<Task<T>>& tasks_;
  std::vector<T> values_;
  std::size_t missing_;
  std::exception_ptr error_;
  Lifetime lifetime_;
};

// END SOLUTION
// JavaScript's Promise.all. Takes over `tasks`, and adds a continuation to the promise of each, in
// order. The returned task ends inside one of those continuations, and not in a later microtask:
// - In the first that gets an exception, it throws that exception. The tasks that have not ended
//   are cancelled at that moment. The exceptions of other tasks count as handled.
// - Otherwise, in the last, it returns all the values, in the order of `tasks`.
// If `tasks` is empty, it ends at once. Cancelling the returned task cancels all of `tasks`.
template <typename T>
Task<std::vector<T>> when_all(std::vector<Task<T>> tasks) {
  // SOLUTION task 4
  // A local variable goes when the body ends. A parameter stays for as long as the frame does.
  const std::vector<Task<T>> children = std::move(tasks);
  co_return co_await AllAwaiter<T>(children);
  // END SOLUTION
}

}  // namespace course
