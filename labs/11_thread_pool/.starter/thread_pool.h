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

// Threads that make a loop's blocking calls for it. Its methods are for the loop's thread only, so
// not for `work`. None but the destructor waits for a job. It keeps the loop alive exactly as long
// as some `done` is still to be called.
class ThreadPool {
 public:
  // No id is given out twice, so an old one is harmless. JobId{} names nothing.
  enum class JobId : std::uint64_t {};
  using Done = std::move_only_function<void(std::exception_ptr)>;

  // Starts `threads` workers, and no more later. Throws std::invalid_argument for 0.
  ThreadPool(EventLoop& loop, std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Waits for the jobs that are running, starts no others, and calls no more `done`s. Any callback
  // may destroy the pool, even one of its own `done`s.
  ~ThreadPool();

  // `work` is called on a worker. Jobs start in the order submitted, each as soon as one is free.
  //
  // `done` is then called in the loop's poll phase, as a callback of its own, with what `work`
  // threw or else with nullptr. It sees all that `work` wrote. Neither may be empty, and both are
  // destroyed on the loop's thread.
  JobId submit(Callback work, Done done);

  // If the job has not started, it never will: returns true, and its `done` gets a Cancelled in a
  // later poll phase. Otherwise returns false, and changes nothing.
  bool cancel(JobId id);

 private:
  // The private part is yours to change.
  struct Job {
    JobId id;
    Callback work;
    Done done;
    std::exception_ptr error{};
  };

  // Only the loop's thread uses these.
  EventLoop& loop_;
  Handle watcher_;  // which owns the eventfd
  std::vector<std::thread> workers_;
  std::size_t outstanding_ = 0;
  std::uint64_t last_id_ = 0;

  int wake_fd_ = -1;  // set before the first worker starts

  std::mutex mutex_;  // guards all that follows, and is never held while a job or a `done` runs
  std::condition_variable changed_;
  std::deque<Job> queued_;  // oldest first, so in order of id
  std::vector<Job> finished_;
  bool stopping_ = false;
};

}  // namespace course
