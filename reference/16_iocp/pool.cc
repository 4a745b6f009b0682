#include "pool.h"

#include <memory>
#include <utility>

namespace course {

Pool::Pool(Port& loop, ULONG_PTR key, int threads) : loop_(loop), key_(key) {
  // SOLUTION task 6
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] { run_jobs(); });
  }
  // END SOLUTION
}

Pool::~Pool() {  // NOLINT(bugprone-exception-escape): a pool that cannot stop ends the program
  // SOLUTION task 6
  // A packet wakes one thread, and any thread may take it. So all are posted before the first join.
  for (std::size_t i = 0; i < threads_.size(); ++i) {
    jobs_.post(0, nullptr);
  }
  for (std::thread& thread : threads_) {
    thread.join();
  }
  // END SOLUTION
}

void Pool::submit(Task work, Task done) {
  // SOLUTION task 6
  // Whoever has taken the packet owns the job, so no two threads ever use it at once.
  jobs_.post(0, new Job{{}, std::move(work), std::move(done)});
  // END SOLUTION
}

// What each of the threads does.
void Pool::run_jobs() {
  // SOLUTION task 6
  while (OVERLAPPED* job = jobs_.wait().overlapped) {
    static_cast<Job*>(job)->work();
    loop_.post(key_, job);
  }
  // END SOLUTION
}

void Pool::on_completion(const Completion& packet) {
  // SOLUTION task 6
  const std::unique_ptr<Job> job(static_cast<Job*>(packet.overlapped));
  job->done();
  // END SOLUTION
}

}  // namespace course
