#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <utility>
#include <vector>

#include "labs/common/callback.h"
#include "task.h"

namespace course {

// JavaScript's Promise.all. Takes over `tasks`, and adds a continuation to the promise of each, in
// order. The returned task ends inside one of those continuations, and not in a later microtask:
// - In the first that gets an exception, it throws that exception. The tasks that have not ended
//   are cancelled at that moment. The exceptions of other tasks count as handled.
// - Otherwise, in the last, it returns all the values, in the order of `tasks`.
// If `tasks` is empty, it ends at once. Cancelling the returned task cancels all of `tasks`.
template <typename T>
Task<std::vector<T>> when_all(std::vector<Task<T>> tasks) {
  std::vector<T> values(tasks.size());
  std::size_t missing = tasks.size();
  Spot<Nothing> spot;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].promise().when_settled([&, i, waker = spot.waker()](const Outcome<T>& outcome) {
      if (!waker.wanted()) {
        return;  // The frame may be gone.
      }
      if (!outcome) {
        while (!tasks.empty()) {
          tasks.pop_back();
        }
        waker.wake(std::unexpected(outcome.error()));
        return;
      }
      values[i] = *outcome;
      if (--missing == 0) {
        waker.wake(Nothing{});
      }
    });
  }
  if (missing > 0) {
    co_await spot;
  }
  co_return values;
}

}  // namespace course
