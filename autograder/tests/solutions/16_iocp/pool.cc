#include "pool.h"

#include <utility>

namespace course {

Pool::Pool(Port& loop, ULONG_PTR key, int threads) : loop_(loop), key_(key) {
  while (threads-- > 0) {
    threads_.emplace_back(&Pool::run_jobs, this);
  }
}

Pool::~Pool() { stop_.request_stop(); }  // Each jthread joins.

void Pool::submit(Task work, Task done) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_back(std::move(work), std::move(done));
  changed_.notify_one();
}

// What each of the threads does.
void Pool::run_jobs() {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop_.get_token(), [this] { return !waiting_.empty(); })) {
    std::list<Job> mine;
    mine.splice(mine.end(), waiting_, waiting_.begin());
    lock.unlock();
    mine.front().work();
    lock.lock();
    worked_.splice(worked_.end(), mine);
    loop_.post(key_, nullptr);
  }
}

// There is one packet for each job in `worked_`, so it does not matter which packet this is.
void Pool::on_completion(const Completion&) {
  std::unique_lock lock(mutex_);
  Job job = std::move(worked_.front());
  worked_.pop_front();
  lock.unlock();
  job.done();
}

}  // namespace course
