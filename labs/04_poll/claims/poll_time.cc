// One client has sent a byte while 10, 100 and then 1,000 others are idle. Times the call of poll
// that finds it, and the call of select.
#include <sys/select.h>

#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

// The entries are in order of their descriptors.
void compare(pollfd* entries, int count) {
  fd_set watched{};
  for (int i = 0; i < count; ++i) {
    FD_SET(entries[i].fd, &watched);
  }
  const auto call_poll = [&] { return claim::need("poll", ::poll(entries, count, 0)); };
  const auto call_select = [&] {
    fd_set reads = watched;
    timeval zero{};
    const int limit = entries[count - 1].fd + 1;
    return claim::need("select", ::select(limit, &reads, nullptr, nullptr, &zero));
  };
  std::printf("  poll -> %d in %.1f us;", call_poll(), claim::microseconds_for(call_poll));
  std::printf(" select -> %d in %.1f us\n", call_select(), claim::microseconds_for(call_select));
}

int main() {
  claim::limit_descriptors(2100);
  const int listener = claim::listener();
  const claim::Connection busy = claim::idle_connection(listener);
  claim::need("send", ::send(busy.client, "x", 1, 0));
  claim::wait_for(busy.server, POLLIN);

  std::array<pollfd, 1001> entries{};
  entries[0] = {.fd = busy.server, .events = POLLIN, .revents = 0};
  int count = 1;
  for (int idle = 10; idle <= 1000; idle *= 10) {
    while (count <= idle) {
      entries[count++] = {
          .fd = claim::idle_connection(listener).server, .events = POLLIN, .revents = 0};
    }
    std::printf("1 ready socket and %d idle:\n", idle);
    compare(entries.data(), count);
  }
}
