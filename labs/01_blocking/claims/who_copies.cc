// Waits with epoll until a socket has data, and looks at the buffer before and after calling recv.
#include <sys/epoll.h>

#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  epoll_event event{.events = EPOLLIN, .data = {.fd = server}};
  claim::need("epoll_ctl", ::epoll_ctl(epoll, EPOLL_CTL_ADD, server, &event));

  std::array<char, 101> buffer{};
  claim::show("nonblocking recv", ::recv(server, buffer.data(), 100, MSG_DONTWAIT));
  claim::show("the client's send(\"hello\")", ::send(client, "hello", 5, 0));
  claim::show("epoll_wait", ::epoll_wait(epoll, &event, 1, -1));
  std::printf("the buffer holds \"%s\"\n", buffer.data());
  claim::show("nonblocking recv", ::recv(server, buffer.data(), 100, MSG_DONTWAIT));
  std::printf("the buffer holds \"%s\"\n", buffer.data());
}
