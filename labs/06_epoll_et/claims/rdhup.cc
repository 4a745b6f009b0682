// Two clients send 10 bytes each, and one of them also half-closes. The first read is short for
// both. Shows that EPOLLRDHUP tells them apart.
#include "labs/06_epoll_et/claims/edges.h"

int main() {
  for (const bool half_closes : {false, true}) {
    const auto [client, server] = claim::socket_pair();
    const Edges edges(server, EPOLLIN | EPOLLRDHUP);
    std::printf("A client sends 10 bytes, and %s.\n", half_closes ? "half-closes" : "stays");
    claim::need("write", ::write(client, "0123456789", 10));
    if (half_closes) {
      claim::need("shutdown", ::shutdown(client, SHUT_WR));
    }

    std::array<char, 4096> bytes{};
    edges.wait();
    claim::show("  recv", ::recv(server, bytes.data(), bytes.size(), MSG_DONTWAIT));
    edges.wait();
    claim::show("  a second recv", ::recv(server, bytes.data(), bytes.size(), MSG_DONTWAIT));
  }
}
