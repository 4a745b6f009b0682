// Leaves bytes unread in an edge-triggered socket, and then lets a few more arrive.
#include "labs/06_epoll_et/claims/edges.h"

int main() {
  const auto [client, server] = claim::socket_pair();
  const Edges edges(server, EPOLLIN);
  std::array<char, 30000> bytes{};

  claim::show("The client's write", ::write(client, bytes.data(), 30000));
  edges.wait();
  claim::show("The server's read", ::read(server, bytes.data(), 4000));
  edges.wait();
  claim::show("The client's write", ::write(client, bytes.data(), 100));
  edges.wait();
  claim::show("The server's read", ::read(server, bytes.data(), bytes.size()));
}
