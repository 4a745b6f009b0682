// Sets an atomic flag and notifies, without the mutex, just after a worker has looked at the flag.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <latch>
#include <mutex>
#include <thread>

int main() {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> stopping = false;
  std::latch has_looked(1);  // These two hold the worker at the unlucky moment.
  std::latch has_notified(1);

  std::thread worker([&] {
    // wait(lock, predicate) takes these two steps: it looks, and then it sleeps.
    std::unique_lock lock(mutex);
    std::printf("worker: stopping is %s\n", stopping ? "true" : "false");
    has_looked.count_down();
    has_notified.wait();
    std::puts("worker: goes to sleep, here for 300 ms at most");
    const std::cv_status status = changed.wait_for(lock, std::chrono::milliseconds(300));
    std::printf("worker: %s\n", status == std::cv_status::timeout ? "nobody woke it" : "woken");
  });

  has_looked.wait();
  stopping = true;
  changed.notify_all();
  std::puts("destructor: sets stopping, notifies, and joins");
  has_notified.count_down();
  worker.join();
}
