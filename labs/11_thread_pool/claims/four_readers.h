// A very small pool. A job is a descriptor, and a worker makes one blocking read of it.
#pragma once

#include <pthread.h>
#include <sys/ioctl.h>

#include "labs/common/claims/claim.h"

// A queue of numbers that threads can share. It is a pair of connected sockets.
class Queue {
 public:
  Queue() noexcept { claim::need("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends_)); }

  void push(int number) const { claim::need("write", ::write(ends_[1], &number, sizeof number)); }

  // Sleeps while the queue is empty.
  int pop() const {  // NOLINT(*-nodiscard)
    int number = 0;
    claim::need("read", ::read(ends_[0], &number, sizeof number));
    return number;
  }

  [[nodiscard]] int size() const {
    int bytes = 0;
    claim::need("ioctl", ::ioctl(ends_[0], FIONREAD, &bytes));
    return bytes / static_cast<int>(sizeof bytes);
  }

 private:
  int ends_[2]{};  // NOLINT(*-c-arrays)
};

inline const Queue queued;
inline const Queue started;
inline const Queue finished;

inline void* work(void* /*unused*/) {
  for (;;) {
    const int fd = queued.pop();
    started.push(fd);
    char byte = 0;
    claim::need("read", ::read(fd, &byte, 1));
    finished.push(fd);
  }
}

inline void start_four_workers() {
  for (int count = 0; count < 4; ++count) {
    pthread_t worker{};
    errno = ::pthread_create(&worker, nullptr, work, nullptr);
    claim::need("pthread_create", -errno);
  }
}

inline void show_jobs() {
  std::printf("  jobs queued: %d, finished: %d\n", queued.size(), finished.size());
}
