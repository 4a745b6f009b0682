// Arms three sockets with a real-time signal, and sends each two bytes. The queue has room for only
// two signals. Lists the pending signals, in the order in which the kernel gives them out.
#include "labs/07_sigio/claims/signals.h"

int main() {
  hold_signals();
  const std::array sockets{claim::socket_pair(), claim::socket_pair(), claim::socket_pair()};
  for (const claim::Connection& each : sockets) {
    send_signals(each.server, SIGRTMIN);
  }
  for (int byte = 0; byte < 6; ++byte) {
    // Your other programs' signals count against the limit too. Setting it only when two signals
    // are queued makes sure that those two places are ours.
    if (byte == 2) {
      limit_queue_to(2);
    }
    send_a_byte(sockets[byte % 3]);
  }
  take_signals();
}
