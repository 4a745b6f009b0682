// A blocking send of 100,000 bytes waits for room, because the peer is not reading. A signal then
// interrupts it.
#include <sys/time.h>

#include <array>
#include <csignal>

#include "labs/common/claims/claim.h"

void make_small(int fd, int buffer) {
  const int size = 16384;
  claim::need("setsockopt", ::setsockopt(fd, SOL_SOCKET, buffer, &size, sizeof size));
}

volatile std::sig_atomic_t signalled = 0;

int main() {
  const int listener = claim::listener();
  make_small(listener, SO_RCVBUF);  // The peer's socket gets this size from the listener.
  const int sender = claim::connect_to(listener);
  make_small(sender, SO_SNDBUF);

  // SIGALRM arrives every 50 ms, and its handler only makes a note.
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = 1; };
  claim::need("sigaction", ::sigaction(SIGALRM, &action, nullptr));
  const timeval period{.tv_sec = 0, .tv_usec = 50'000};
  const itimerval timer{.it_interval = period, .it_value = period};
  claim::need("setitimer", ::setitimer(ITIMER_REAL, &timer, nullptr));

  static const std::array<char, 100'000> bytes{};
  const long taken =
      claim::show("blocking send(100000 bytes)", ::send(sender, bytes.data(), bytes.size(), 0));
  if (signalled != 0) {
    std::puts("A signal has arrived.");
  }
  if (taken > 0 && taken < 100'000) {
    std::puts("It took some of the bytes, and reported no error.");
  }
}
