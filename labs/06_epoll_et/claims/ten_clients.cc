// Ten clients connect to an edge-triggered listener before the server waits.
#include "labs/06_epoll_et/claims/edges.h"

int main() {
  const int listener = claim::listener();
  const Edges edges(listener, EPOLLIN);
  for (int i = 0; i < 10; ++i) {
    claim::connect_to(listener);
  }
  std::puts("Ten clients have connected.");
  edges.wait(-1);

  claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("The server accepts one, and waits again.");
  edges.wait();

  int others = 0;
  while (others < 9 && ::accept(listener, nullptr, nullptr) >= 0) {
    ++others;
  }
  std::printf("With no further event, accept succeeds %d more times.\n", others);
}
