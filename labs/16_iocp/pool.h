#pragma once

#include <functional>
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

  // Ends the threads, and waits for them. The caller first sees to it that no job is left.
  ~Pool();

  // Returns at once. One of the threads calls `work`, as soon as one is free, and then posts one
  // packet to the loop's port. Neither task throws.
  void submit(Task work, Task done);

  // Takes a packet that has this pool's key. Calls that job's `done`, and then destroys the job.
  // Both tasks live until then, so `done` may use something that `work` owns.
  void on_completion(const Completion& packet);

 private:
  // It is an OVERLAPPED only so that a packet can carry its address, with a static_cast each way.
  struct Job : OVERLAPPED {
    Task work;
    Task done;
  };

  void run_jobs();

  Port& loop_;
  ULONG_PTR key_;
  Port jobs_;  // A second port, with no sockets. It is a queue that is safe between threads.
  std::vector<std::thread> threads_;
};

}  // namespace course
