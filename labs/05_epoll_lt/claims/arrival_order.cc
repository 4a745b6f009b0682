// Data arrives on three watched sockets before epoll_wait is called. A scan would find them in the
// same order each time. Shows the order in which epoll_wait reports them.
#include <string_view>

#include "labs/common/claims/claim.h"

int main() {
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  const std::array sockets{claim::socket_pair(), claim::socket_pair(), claim::socket_pair()};
  for (const claim::Connection& each : sockets) {
    claim::watch(epoll, each.server, EPOLLIN);
  }
  std::puts("Sockets A, B and C are watched.");

  for (const char* order : {"CAB", "BCA"}) {
    // Each client sends the name of its socket.
    for (const char name : std::string_view(order)) {
      claim::need("write", ::write(sockets[name - 'A'].client, &name, 1));
    }
    std::printf("Data arrives in the order %s. Afterwards, epoll_wait reports ", order);

    std::array<epoll_event, 3> events{};
    const int ready = ::epoll_wait(epoll, events.data(), events.size(), 0);
    for (int i = 0; i < ready; ++i) {
      char name = 0;
      claim::need("read", ::read(events[i].data.fd, &name, 1));
      std::putchar(name);
    }
    std::puts(".");
    ::epoll_wait(epoll, events.data(), events.size(), 0);  // Empty sockets leave the ready list.
  }
}
