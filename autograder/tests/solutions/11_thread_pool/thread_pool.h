#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <stop_token>
#include <thread>

#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled") {}
};

class ThreadPool {
 public:
  enum class JobId : std::uint64_t {};
  using Done = std::move_only_function<void(std::exception_ptr)>;

  ThreadPool(EventLoop& loop, std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool();

  JobId submit(Callback work, Done done);

  bool cancel(JobId id);

 private:
  struct Job {
    JobId id;
    Callback work;
    Done done;
    std::exception_ptr error{};
  };

  void serve(const std::stop_token& stop);
  void wake_loop() const;
  void deliver();

  EventLoop& loop_;
  std::shared_ptr<int> alive_ = std::make_shared<int>();
  Handle watcher_;  // which owns the eventfd
  std::size_t owed_ = 0;
  std::uint64_t last_id_ = 0;

  int wake_fd_ = -1;  // set before the first worker starts

  // A job is one list node all its life, and is spliced from list to list.
  std::mutex mutex_;  // guards both lists
  std::condition_variable_any changed_;
  std::list<Job> queued_;
  std::list<Job> finished_;

  std::list<std::jthread> workers_;  // last, so that they end before what they use
};

}  // namespace course
