// Takes the loop's two steps in each order, with a real eventfd. A job finishes between them.
// One thread plays both parts, so that the unlucky moment comes every time.
#include <sys/eventfd.h>

#include "labs/common/claims/claim.h"

int wake_up = -1;
int finished = 0;  // how many jobs are in the queue of finished jobs

void finish_a_job() {
  ++finished;
  claim::need("eventfd_write", ::eventfd_write(wake_up, 1));
}

void take_the_jobs() {
  std::printf("  the loop takes the finished jobs: %d\n", finished);
  finished = 0;
}

void read_the_eventfd() {
  eventfd_t count = 0;
  claim::need("eventfd_read", ::eventfd_read(wake_up, &count));
  std::printf("  the loop reads the eventfd: %lu\n", count);
}

void play(const char* title, void (*first)(), void (*second)()) {
  std::puts(title);
  wake_up = claim::need("eventfd", ::eventfd(0, EFD_NONBLOCK));
  finished = 0;
  finish_a_job();  // This one wakes the loop.
  first();
  std::puts("  another job finishes");
  finish_a_job();
  second();
  pollfd entry{.fd = wake_up, .events = POLLIN, .revents = 0};
  const bool readable = claim::need("poll", ::poll(&entry, 1, 0)) == 1;
  std::printf("  jobs left: %d, and the loop %s\n", finished, readable ? "wakes again" : "sleeps");
}

int main() {
  play("take, and then read:", take_the_jobs, read_the_eventfd);
  play("read, and then take:", read_the_eventfd, take_the_jobs);
}
