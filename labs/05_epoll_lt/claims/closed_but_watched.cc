// Closes a watched descriptor while a copy of it is still open, and then closes the copy.
#include "labs/common/claims/claim.h"

int main() {
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  const auto [client, server] = claim::socket_pair();
  claim::watch(epoll, server, EPOLLIN);
  const int copy = claim::need("dup", ::dup(server));
  std::printf("Descriptor %d is watched. dup has made a copy, %d.\n", server, copy);

  claim::show("close(the watched descriptor)", ::close(server));
  claim::show("write(the client's end)", ::write(client, "x", 1));
  epoll_event event{};
  if (claim::show("epoll_wait", ::epoll_wait(epoll, &event, 1, 0)) == 1) {
    std::printf("  The event is for descriptor %d.\n", event.data.fd);
  }
  claim::show("epoll_ctl(DEL, that one)", ::epoll_ctl(epoll, EPOLL_CTL_DEL, server, nullptr));

  claim::show("close(the copy)", ::close(copy));
  claim::show("epoll_wait", ::epoll_wait(epoll, &event, 1, 0));
}
