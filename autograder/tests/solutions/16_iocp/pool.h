#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "labs/common/windows/api.h"
#include "port.h"

namespace course {

// Runs blocking work on a fixed number of threads, and brings each result back to the loop.
// Only the loop's thread calls its methods.
class Pool {
 public:
  using Task = std::move_only_function<void()>;

  // Starts the threads. They will post to `loop` with this key.
  Pool(Port& loop, ULONG_PTR key, int threads);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // Ends the threads, and waits for them. Every job's `done` has been called by then.
  ~Pool();

  // Returns at once. One of the threads calls `work`, as soon as one is free, and then posts one
  // packet to the loop's port. Neither task throws.
  void submit(Task work, Task done);

  // Takes a packet that has this pool's key. Calls that job's `done`, and then destroys the job.
  void on_completion(const Completion& packet);

 private:
  struct Job {
    Task work;
    Task done;
  };

  void run_jobs();

  Port& loop_;
  ULONG_PTR key_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Job> waiting_;
  std::list<Job> worked_;
  std::stop_source stop_;
  std::vector<std::jthread> threads_;
};

}  // namespace course
