// Client B sends before the server has accepted it. Asks the kernel where the bytes are.
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "labs/common/claims/claim.h"

int bytes_in(int fd, unsigned long buffer) {
  int count = 0;
  claim::need("ioctl", ::ioctl(fd, buffer, &count));
  return count;
}

int main() {
  const int listener = claim::listener();
  const int b = claim::connect_to(listener);
  claim::show("B: send(\"hello\")", ::send(b, "hello", 5, 0));

  // A send buffer keeps each byte until the peer's kernel has confirmed it.
  while (bytes_in(b, SIOCOUTQ) > 0) {
    ::sched_yield();
  }
  std::puts("The server has not accepted B.");
  std::printf("  bytes not yet confirmed by the server's kernel: %d\n", bytes_in(b, SIOCOUTQ));

  const int server = claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("The server has accepted B, and has not called recv.");
  std::printf("  bytes waiting in B's connection: %d\n", bytes_in(server, SIOCINQ));
}
