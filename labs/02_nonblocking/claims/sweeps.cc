// One client sends a byte while 10, 100 and then 1,000 others are idle. Counts the results of one
// sweep of recv calls, and times such a sweep.
#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  claim::limit_descriptors(2100);
  const int listener = claim::listener();
  const claim::Connection busy = claim::idle_connection(listener);
  std::array<int, 1001> sockets{busy.server};
  int count = 1;

  const auto sweep = [&] {
    int useful = 0;
    for (int i = 0; i < count; ++i) {
      char byte = 0;
      useful += ::recv(sockets[i], &byte, 1, MSG_DONTWAIT) > 0 ? 1 : 0;
    }
    return useful;
  };

  for (int idle = 10; idle <= 1000; idle *= 10) {
    while (count <= idle) {
      sockets[count++] = claim::idle_connection(listener).server;
    }
    claim::need("send", ::send(busy.client, "x", 1, 0));
    claim::wait_for(busy.server, POLLIN);
    std::printf("%4d idle: %d of %d calls found data.", idle, sweep(), count);
    std::printf(" A sweep takes %.1f us.\n", claim::microseconds_for(sweep));
  }
}
