// A server reads two sockets in turn. The first is blocking, and its client is silent.
#include "labs/common/claims/claim.h"

// Waits for the echo, for at most this long.
void report(int client, int milliseconds) {
  pollfd entry{.fd = client, .events = POLLIN, .revents = 0};
  const bool answered = claim::need("poll", ::poll(&entry, 1, milliseconds)) == 1;
  std::printf("  the next client has %s\n", answered ? "its echo" : "no answer");
}

int main() {
  const claim::Connection silent = claim::connection();
  const claim::Connection next = claim::connection();
  claim::need("send", ::send(next.client, "x", 1, 0));
  claim::wait_for(next.server, POLLIN);

  if (claim::need("fork", ::fork()) == 0) {
    ::close(silent.client);
    char byte = 0;
    ::recv(silent.server, &byte, 1, 0);
    if (::recv(next.server, &byte, 1, MSG_DONTWAIT) == 1) {
      ::send(next.server, &byte, 1, 0);
    }
    ::_exit(0);
  }

  std::puts("The next client has sent a byte. After 200 ms:");
  report(next.client, 200);
  std::puts("The silent client sends at last. Then:");
  claim::need("send", ::send(silent.client, "x", 1, 0));
  report(next.client, -1);
}
