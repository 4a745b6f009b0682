// Acts as a server that reads once for each edge. One client types lines. Another sends a line, and
// at once closes its sending side.
#include "labs/06_epoll_et/claims/edges.h"

void read_once(const char* label, int fd) {
  std::array<char, 4096> bytes{};
  claim::show(label, ::recv(fd, bytes.data(), bytes.size(), MSG_DONTWAIT));
}

int main() {
  const claim::Connection typist = claim::socket_pair();
  const Edges typed(typist.server, EPOLLIN);
  for (int line = 1; line <= 2; ++line) {
    std::printf("A client types line %d, of 6 bytes.\n", line);
    claim::need("write", ::write(typist.client, "hello\n", 6));
    typed.wait();
    read_once("  recv", typist.server);
  }

  const claim::Connection script = claim::socket_pair();
  const Edges scripted(script.server, EPOLLIN);
  std::puts("Another sends 6 bytes, and half-closes before the server wakes.");
  claim::need("write", ::write(script.client, "hello\n", 6));
  claim::need("shutdown", ::shutdown(script.client, SHUT_WR));
  scripted.wait();
  read_once("  recv", script.server);
  scripted.wait();
  read_once("A second recv, which this server would never make", script.server);
}
