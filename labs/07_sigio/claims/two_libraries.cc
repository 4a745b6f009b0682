// Library B has a socket. Library A takes its own signals first, and then B does. Tries that with
// one signal number for both, and then with two numbers and a full queue.
#include "labs/07_sigio/claims/signals.h"

void data_for_b(int signal_of_a, int signal_of_b) {
  const claim::Connection of_b = claim::socket_pair();
  send_signals(of_b.server, signal_of_b);
  claim::need("write", ::write(of_b.client, "x", 1));
  std::puts(" Library A gets:");
  take_signals(signal_of_a);
  std::puts(" Library B gets:");
  take_signals(signal_of_b);
}

int main() {
  hold_signals();
  std::puts("A byte arrives on B's socket. Both libraries use SIGRTMIN.");
  data_for_b(SIGRTMIN, SIGRTMIN);

  limit_queue_to(0);
  std::puts("Again, with a signal number each, and a queue that is full.");
  data_for_b(SIGRTMIN, SIGRTMIN + 1);
}
