// Waits with poll for a deadline that is 0.4 ms away. Rounds the timeout down, and then up.
#include <poll.h>

#include <cstdio>
#include <ctime>
#include <initializer_list>

long microseconds_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

struct Wait {
  int calls;
  long late;  // in microseconds
};

Wait wait_with(int timeout) {
  const long deadline = microseconds_now() + 400;
  int calls = 0;
  do {
    ::poll(nullptr, 0, timeout);
    ++calls;
  } while (microseconds_now() < deadline);
  return {.calls = calls, .late = microseconds_now() - deadline};
}

int main() {
  for (const int timeout : {0, 1}) {
    // Other programs can delay any one try, so show the most punctual of ten.
    Wait best = wait_with(timeout);
    for (int tries = 1; tries < 10; ++tries) {
      const Wait next = wait_with(timeout);
      best = next.late < best.late ? next : best;
    }
    std::printf("With a timeout of %d ms:\n  calls of poll: %d\n", timeout, best.calls);
    std::printf("  the timer fires %ld microseconds late\n", best.late);
  }
}
