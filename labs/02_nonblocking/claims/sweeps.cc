// Times one sweep of recv calls, while 10, 100 and then 1,000 clients are idle beside one more.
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
    for (int i = 0; i < count; ++i) {
      char byte = 0;
      ::recv(sockets[i], &byte, 1, MSG_DONTWAIT);
    }
  };

  for (int idle = 10; idle <= 1000; idle *= 10) {
    while (count <= idle) {
      sockets[count++] = claim::idle_connection(listener).server;
    }
    std::printf("%4d idle: a sweep makes %d calls, and takes %.1f us\n", idle, count,
                claim::microseconds_for(sweep));
  }
}
