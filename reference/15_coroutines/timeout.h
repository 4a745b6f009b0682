#pragma once

#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "event_loop.h"
#include "labs/common/callback.h"
#include "labs/common/clock.h"
#include "promise.h"
#include "task.h"

namespace course {

// SOLUTION
// A timer that is cleared when its owner goes. Cancelling a coroutine runs only destructors.
class ScopedTimer {
 public:
  ScopedTimer(Duration delay, Callback callback)
      : handle_(this_loop().set_timeout(delay, std::move(callback))) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() { this_loop().clear(handle_); }

 private:
  Handle handle_;
};

// END SOLUTION
// Sets a timer now, with the loop's set_timeout(delay). The task ends when that timer fires, or in
// the microtasks that follow it. Cancelling the task clears the timer.
inline Task<> sleep_for(Duration delay) {
  // SOLUTION task 3
  const Promise<Nothing> rang(this_loop());
  const ScopedTimer alarm(delay, [rang] { rang.resolve({}); });
  co_await rang;
  // END SOLUTION
}

struct TimedOut : std::runtime_error {
  TimedOut() : std::runtime_error("timed out") {}
};

// Takes over `task`, and sets a timer now, with set_timeout(limit). One of two things comes first:
// - `task` ends, or has already ended. The returned task then ends with the same value or
//   exception, and the timer is cleared.
// - The timer fires. `task` is then cancelled, and the returned task throws TimedOut.
// Either may take a few microtasks. All of it has happened by the time that a coroutine which
// awaits the returned task resumes. Cancelling the returned task cancels `task` and the timer.
template <typename T>
Task<T> with_timeout(Task<T> task, Duration limit) {
  // SOLUTION task 5
  const Promise<T> first(this_loop());
  task.promise().when_settled([first](const Outcome<T>& outcome) { first.settle(outcome); });
  const ScopedTimer deadline(limit, [&task, first] {
    task.cancel();
    first.reject(std::make_exception_ptr(TimedOut()));
  });
  if constexpr (std::is_same_v<T, Nothing>) {
    co_await first;
  } else {
    co_return co_await first;
  }
  // END SOLUTION
}

}  // namespace course
