// A byte arrives just after a client's first turn. Tries that with the socket armed before the
// turn, and with the socket armed after it.
#include "labs/07_sigio/claims/signals.h"

void first_turn_and_then_a_byte(const claim::Connection& connection) {
  char byte = 0;
  claim::show("The first turn: recv", ::recv(connection.server, &byte, 1, MSG_DONTWAIT));
  send_a_byte(connection);
}

int main() {
  hold_signals();

  const claim::Connection early = claim::socket_pair();
  send_signals(early.server, SIGRTMIN);
  std::puts("The socket is armed before its turn.");
  first_turn_and_then_a_byte(early);
  take_signals();

  std::puts("");
  const claim::Connection late = claim::socket_pair();
  first_turn_and_then_a_byte(late);
  send_signals(late.server, SIGRTMIN);
  std::puts("The socket is armed after its turn.");
  take_signals();
}
