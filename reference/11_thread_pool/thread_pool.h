#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled") {}
};

// A set of worker threads that make blocking calls for a loop. Only the loop's thread may call its
// methods, so a job's `work` must not call them. Only the destructor ever waits for a job. The pool
// keeps the loop alive while some `done` has still to be called, and at no other time.
class ThreadPool {
 public:
  // The pool never returns the same id twice, so it is harmless to use an old one. JobId{} is not
  // the id of any job.
  enum class JobId : std::uint64_t {};
  using Done = std::move_only_function<void(std::exception_ptr)>;

  // Starts `threads` workers. The pool never starts more. Throws std::invalid_argument for 0.
  ThreadPool(EventLoop& loop, std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Waits for the jobs that are running. It starts no other job, and no more `done`s are called.
  // Any callback may destroy the pool, even the `done` of one of the pool's own jobs.
  ~ThreadPool();

  // Adds a job. A worker calls `work`. Jobs start in the order in which they were submitted, and
  // each starts as soon as a worker is free.
  //
  // Afterwards, `done` is called in the loop's poll phase, as a separate callback (so a drain
  // follows it). Its argument is the exception that `work` threw, or nullptr if there was none.
  // `done` can safely read everything that `work` wrote.
  //
  // Neither function may be empty. Both are destroyed on the loop's thread.
  JobId submit(Callback work, Done done);

  // If the job has not started, cancels it and returns true. Its `work` is never called, and its
  // `done` gets a Cancelled exception in a later poll phase. In every other case, returns false and
  // changes nothing.
  bool cancel(JobId id);

 private:
  // The private part is yours to change.
  struct Job {
    JobId id;
    Callback work;
    Done done;
    std::exception_ptr error{};
  };
  // SOLUTION

  void work();
  void finish(Job&& job, std::unique_lock<std::mutex>& lock);
  void deliver();
  void shut_down();
  // END SOLUTION

  // Only the loop's thread uses these.
  EventLoop& loop_;
  Handle watcher_;  // The watcher owns the eventfd.
  std::vector<std::thread> workers_;
  std::size_t outstanding_ = 0;
  std::uint64_t last_id_ = 0;

  int wake_fd_ = -1;  // set before the first worker starts

  // The mutex protects all the members below it. It is never held while a job or a `done` runs.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queued_;  // oldest first, so in order of id
  std::vector<Job> finished_;
  bool stopping_ = false;
};

}  // namespace course
