// Makes a ring with IORING_SETUP_SQPOLL, and then gives it nothing to do. Watches the CPU time that
// the process uses outside this thread.
#include <ctime>

#include "labs/08_io_uring/claims/uring.h"

long milliseconds_on(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1'000'000;
}

long cpu_of_other_threads() {
  return milliseconds_on(CLOCK_PROCESS_CPUTIME_ID) - milliseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

int main() {
  io_uring_params params{};
  params.flags = IORING_SETUP_SQPOLL;
  params.sq_thread_idle = 60'000;  // It sleeps after this many ms with no work. The default is 1 s.
  io_uring ring{};
  set_up(ring, params);
  std::puts("This ring's thread is told to sleep only after 60 s with no work.");
  io_uring_prep_nop(io_uring_get_sqe(&ring));
  submit(ring);
  show_completion(ring, "One empty request, to wake the kernel's thread");

  std::puts("Now nothing is queued, and nothing is in flight.");
  const long start = milliseconds_on(CLOCK_MONOTONIC);
  const long before = cpu_of_other_threads();
  while (cpu_of_other_threads() - before < 50) {
    ::poll(nullptr, 0, 5);
  }
  std::printf("%ld ms later, the kernel's thread has used 50 ms of CPU time.\n",
              milliseconds_on(CLOCK_MONOTONIC) - start);
}
