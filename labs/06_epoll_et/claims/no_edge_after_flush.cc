// A server with a full socket leaves some input unread. Then it gets room, and sends what it had
// left. Shows whether that makes an edge for the input.
#include "labs/06_epoll_et/claims/edges.h"

int main() {
  const auto [client, server] = claim::socket_pair();
  std::array<char, 4096> bytes{};
  while (::send(server, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
  const Edges edges(server, EPOLLIN | EPOLLOUT);

  std::puts("The server cannot send. 5 bytes arrive, and it leaves them unread.");
  claim::need("write", ::write(client, "hello", 5));
  edges.wait();

  std::puts("The client reads, which makes room.");
  while (::recv(client, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
  edges.wait();

  std::puts("The server sends its unsent bytes, and waits to be told to read.");
  claim::show("  send", ::send(server, bytes.data(), 100, MSG_DONTWAIT));
  edges.wait();

  std::puts("It reads without being told.");
  claim::show("  recv", ::recv(server, bytes.data(), bytes.size(), MSG_DONTWAIT));
}
