// Closes a socket whose signal is still queued, and accepts a new client with the same number. Then
// takes the signal, and reads from that descriptor.
#include "labs/07_sigio/claims/signals.h"

int main() {
  hold_signals();
  const claim::Connection old = claim::socket_pair();
  const int listener = claim::listener();
  claim::connect_to(listener);

  send_signals(old.server, SIGRTMIN);
  send_a_byte(old);
  claim::show("close(that descriptor)", ::close(old.server));
  const int fd = claim::need("accept", ::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK));
  if (fd == old.server) {
    std::puts("A new client is given the same number. The pending signals are:");
  }
  take_signals();

  char byte = 0;
  claim::show("recv(that descriptor)", ::recv(fd, &byte, 1, 0));
}
