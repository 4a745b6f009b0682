#include "thread_pool.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace course {

ThreadPool::ThreadPool(EventLoop& loop, std::size_t threads) : loop_(loop) {
  if (threads == 0) {
    throw std::invalid_argument("a pool needs a thread");
  }
  Fd wake(check("eventfd", ::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)));
  wake_fd_ = wake.get();
  watcher_ = loop_.watch(std::move(wake), kReadable, [this](Events) { deliver(); });
  loop_.unref(watcher_);
  try {
    while (workers_.size() < threads) {
      workers_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  } catch (...) {
    loop_.close(watcher_);
    throw;
  }
}

ThreadPool::~ThreadPool() {
  // Tell them all before joining any, or one could start a job while we wait for another.
  for (std::jthread& worker : workers_) {
    worker.request_stop();
  }
  workers_.clear();
  loop_.close(watcher_);
}

ThreadPool::JobId ThreadPool::submit(Callback work, Done done) {
  const JobId id{++last_id_};
  {
    const std::scoped_lock lock(mutex_);
    queued_.push_back({.id = id, .work = std::move(work), .done = std::move(done)});
  }
  changed_.notify_one();
  if (owed_++ == 0) {
    loop_.ref(watcher_);
  }
  return id;
}

bool ThreadPool::cancel(JobId id) {
  {
    const std::scoped_lock lock(mutex_);
    const auto job = std::ranges::find(queued_, id, &Job::id);
    if (job == queued_.end()) {
      return false;
    }
    job->error = std::make_exception_ptr(Cancelled());
    finished_.splice(finished_.end(), queued_, job);
  }
  wake_loop();
  return true;
}

void ThreadPool::serve(const std::stop_token& stop) {
  while (true) {
    std::list<Job> mine;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop, [this] { return !queued_.empty(); });
      if (stop.stop_requested()) {
        return;
      }
      mine.splice(mine.end(), queued_, queued_.begin());
    }
    try {
      mine.front().work();
    } catch (...) {
      mine.front().error = std::current_exception();
    }
    {
      const std::scoped_lock lock(mutex_);
      finished_.splice(finished_.end(), mine);
    }
    wake_loop();
  }
}

void ThreadPool::wake_loop() const {
  const std::uint64_t one = 1;
  check("write", ::write(wake_fd_, &one, sizeof one));
}

void ThreadPool::deliver() {
  // Reset the counter first: a job that finishes after this wakes the loop again.
  std::uint64_t count = 0;
  if (::read(wake_fd_, &count, sizeof count) < 0 && errno != EAGAIN) {
    throw_errno("read");
  }
  std::list<Job> batch;
  {
    const std::scoped_lock lock(mutex_);
    batch.swap(finished_);
  }
  const std::weak_ptr<int> alive = alive_;
  for (; !batch.empty() && !alive.expired(); batch.pop_front()) {
    if (--owed_ == 0) {
      loop_.unref(watcher_);
    }
    loop_.dispatch([&job = batch.front()] { job.done(job.error); });
  }
}

}  // namespace course
