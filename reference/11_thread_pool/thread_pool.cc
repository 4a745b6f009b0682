#include "thread_pool.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace course {

// SOLUTION
namespace {

// The same as lock.lock(), but cheaper when jobs are tiny. The mutex is never held for long, so a
// few more tries usually save going to sleep on it. See "A busy mutex" in the handout.
void lock_with_retries(std::unique_lock<std::mutex>& lock) {
  constexpr int kMaxRetries = 4;
  for (int retries = 0; !lock.try_lock(); ++retries) {
    if (retries == kMaxRetries) {
      return lock.lock();
    }
    std::this_thread::yield();
  }
}

}  // namespace

// END SOLUTION
ThreadPool::ThreadPool(EventLoop& loop, std::size_t threads) : loop_(loop) {
  // SOLUTION task 1
  if (threads == 0) {
    throw std::invalid_argument("a pool needs at least one thread");
  }
  wake_fd_ = check("eventfd", ::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  watcher_ = loop_.watch(Fd(wake_fd_), kReadable, [this](Events) { deliver(); });
  loop_.unref(watcher_);
  try {
    while (workers_.size() < threads) {
      workers_.emplace_back([this] { work(); });
    }
  } catch (...) {
    shut_down();  // No destructor runs for an object whose constructor throws.
    throw;
  }
  // END SOLUTION
}

ThreadPool::~ThreadPool() {
  // SOLUTION task 1
  shut_down();
  // END SOLUTION
}

// SOLUTION
void ThreadPool::shut_down() {
  {
    // Without the mutex, a worker could see false, miss the notification, and then sleep for ever.
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) {
    worker.join();
  }
  loop_.close(watcher_);  // Only now: a worker's last act is to write to it.
}

// A worker's whole life. It hands in one job and takes the next while it holds the mutex once.
void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !queued_.empty(); });
    if (stopping_) {
      return;
    }
    Job job = std::move(queued_.front());
    queued_.pop_front();
    const bool more = !queued_.empty();
    lock.unlock();
    if (more) {
      changed_.notify_one();  // submit() wakes one worker, and each wakes the next.
    }
    try {
      job.work();
    } catch (...) {
      job.error = std::current_exception();
    }
    lock_with_retries(lock);
    finish(std::move(job), lock);
  }
}

// Queue first, then wake. If the queue was not empty, whoever made it so has seen to the waking.
void ThreadPool::finish(Job&& job, std::unique_lock<std::mutex>& lock) {
  const bool was_empty = finished_.empty();
  finished_.push_back(std::move(job));
  if (was_empty) {
    lock.unlock();  // A system call is slow, and the loop will want the mutex as soon as it wakes.
    check("eventfd_write", ::eventfd_write(wake_fd_, 1));
    lock_with_retries(lock);
  }
}

// Read first, then take the queue. The other way round, a job that finished between the two would
// have its wake-up swallowed. This way, the worst case is waking to find nothing.
void ThreadPool::deliver() {
  eventfd_t count = 0;
  ::eventfd_read(wake_fd_, &count);
  std::vector<Job> batch;
  {
    const std::scoped_lock lock(mutex_);
    batch.swap(finished_);
    finished_.reserve(batch.size());  // So that it need not grow while a worker holds the mutex.
  }
  outstanding_ -= batch.size();
  if (outstanding_ == 0) {
    loop_.unref(watcher_);
  }
  // A `done` may destroy the pool, which closes the watcher. So from here on, no member is used.
  EventLoop& loop = loop_;
  const Handle watcher = watcher_;
  for (Job& job : batch) {
    if (loop.active(watcher)) {
      // Moved out inside the callback, so that its captures go before the ticks are drained.
      loop.dispatch([&job] {
        Job own = std::move(job);
        own.done(own.error);
      });
    }
  }
}

// END SOLUTION
ThreadPool::JobId ThreadPool::submit(Callback work, Done done) {
  // SOLUTION task 2
  const JobId id{++last_id_};
  std::unique_lock lock(mutex_, std::defer_lock);
  lock_with_retries(lock);
  const bool was_empty = queued_.empty();
  queued_.emplace_back(id, std::move(work), std::move(done));
  lock.unlock();
  if (was_empty) {  // As in finish(): otherwise, the waking has been seen to.
    changed_.notify_one();
  }
  ++outstanding_;
  loop_.ref(watcher_);
  return id;
  // END SOLUTION
}

bool ThreadPool::cancel(JobId id) {
  // SOLUTION task 3
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::lower_bound(queued_, id, {}, &Job::id);
  if (found == queued_.end() || found->id != id) {
    return false;
  }
  Job job = std::move(*found);
  queued_.erase(found);
  job.error = std::make_exception_ptr(Cancelled());
  finish(std::move(job), lock);
  return true;
  // END SOLUTION
}

}  // namespace course
