// A server sleeps for 10 ms between sweeps. Its one client sends 20 requests, each as soon as it
// has the answer to the one before.
#include <ctime>

#include "labs/common/claims/claim.h"

void serve(int fd) {
  for (;;) {
    char byte = 0;
    const long count = ::recv(fd, &byte, 1, MSG_DONTWAIT);
    if (count == 0) {
      ::_exit(0);
    }
    if (count > 0) {
      ::send(fd, &byte, 1, 0);
    }
    ::usleep(10'000);
  }
}

double now_ms() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

int main() {
  const claim::Connection ends = claim::connection();
  if (claim::need("fork", ::fork()) == 0) {
    ::close(ends.client);
    serve(ends.server);
  }

  const double start = now_ms();
  for (int request = 0; request < 20; ++request) {
    char byte = 'x';
    claim::need("send", ::send(ends.client, &byte, 1, 0));
    claim::need("recv", ::recv(ends.client, &byte, 1, 0));
  }
  const double time = now_ms() - start;
  std::printf("20 echoes took %.0f ms, or %.1f ms each.\n", time, time / 20);
  // A busy machine can only make this longer.
  if (time >= 19 * 10) {
    std::puts("That is at least one whole sleep from each echo to the next.");
  }
}
