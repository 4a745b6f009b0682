// Gives poll an array of two entries. One has a low descriptor, and the other has descriptor 1,500.
#include <fcntl.h>

#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  claim::limit_descriptors(1600);
  const int idle = claim::connection().server;
  const auto [client, server] = claim::connection();
  const int high = claim::need("fcntl", ::fcntl(server, F_DUPFD, 1500));
  claim::need("send", ::send(client, "x", 1, 0));

  std::array<pollfd, 2> entries{{
      {.fd = idle, .events = POLLIN, .revents = 0},
      {.fd = high, .events = POLLIN, .revents = 0},
  }};
  std::printf("The array has 2 entries, and %zu bytes.\n", sizeof entries);
  claim::show("poll(the array)", ::poll(entries.data(), entries.size(), -1));
  for (const pollfd& entry : entries) {
    std::printf("descriptor %d is %s\n", entry.fd, entry.revents != 0 ? "ready" : "not ready");
  }
}
