// One wait returns events for clients A and B. Serving A closes B's socket, and then a new client
// is accepted. Shows where B's event leads.
#include "labs/common/claims/claim.h"

int main() {
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  const claim::Connection a = claim::socket_pair();
  const claim::Connection b = claim::socket_pair();
  for (const claim::Connection& each : {a, b}) {
    claim::watch(epoll, each.server, EPOLLIN);
    claim::need("write", ::write(each.client, "x", 1));
  }
  const int listener = claim::listener();
  claim::need("write", ::write(claim::connect_to(listener), "the new client", 14));

  std::array<epoll_event, 2> events{};
  claim::show("epoll_wait", ::epoll_wait(epoll, events.data(), events.size(), -1));
  const int second = events[1].data.fd;
  std::printf("The events are for descriptors %d (A) and %d (B).\n", events[0].data.fd, second);

  claim::show("epoll_ctl(DEL, B)", ::epoll_ctl(epoll, EPOLL_CTL_DEL, b.server, nullptr));
  claim::show("close(B)", ::close(b.server));
  claim::show("accept", ::accept(listener, nullptr, nullptr));

  std::array<char, 32> bytes{};
  claim::need("read", ::read(events[1].data.fd, bytes.data(), bytes.size() - 1));
  std::printf("B's event still says %d. A read there gets: %s\n", events[1].data.fd, bytes.data());
}
