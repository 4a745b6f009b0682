// Arms three sockets with plain SIGIO, sends each two bytes, and lists the pending signals.
#include "labs/07_sigio/claims/signals.h"

int main() {
  hold_signals();
  const std::array sockets{claim::socket_pair(), claim::socket_pair(), claim::socket_pair()};
  for (const claim::Connection& each : sockets) {
    send_signals(each.server, 0);
  }
  for (int byte = 0; byte < 6; ++byte) {
    send_a_byte(sockets[byte % 3]);
  }
  take_signals();
}
