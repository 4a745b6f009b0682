// One client has sent a byte while 10, 100 and then 1,000 others are idle. Times the one call of
// select that finds it.
#include <sys/select.h>

#include "labs/03_select/claims/ask_select.h"
#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  claim::limit_descriptors(2100);
  const int listener = claim::listener();
  const claim::Connection busy = claim::idle_connection(listener);
  claim::need("send", ::send(busy.client, "x", 1, 0));

  fd_set watched{};
  add_to(watched, busy.server);
  int highest = busy.server;
  const auto call = [&] {
    fd_set reads = watched;  // select overwrites the set that it is given.
    return claim::need("select", ::select(highest + 1, &reads, nullptr, nullptr, nullptr));
  };

  int count = 0;
  for (int idle = 10; idle <= 1000; idle *= 10) {
    for (; count < idle; ++count) {
      highest = claim::idle_connection(listener).server;
      add_to(watched, highest);
    }
    std::printf("%4d idle: one select -> %d,", idle, call());
    std::printf(" and takes %.1f us\n", claim::microseconds_for(call));
  }
}
