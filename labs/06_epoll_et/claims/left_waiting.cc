// An accept fails for lack of a descriptor, and the client is left waiting. Shows whether an
// edge-triggered listener reports that client again.
#include <sys/resource.h>

#include "labs/06_epoll_et/claims/edges.h"

int main() {
  const int listener = claim::listener();
  const Edges edges(listener, EPOLLIN);
  claim::connect_to(listener);

  // dup takes the lowest free number. With the limit just above that, none is left.
  const int last = claim::need("dup", ::dup(listener));
  const rlim_t count = static_cast<rlim_t>(last) + 1;
  const rlimit limit{.rlim_cur = count, .rlim_max = count};
  claim::need("setrlimit", ::setrlimit(RLIMIT_NOFILE, &limit));

  std::puts("A client connects while no descriptor is free.");
  edges.wait(-1);
  claim::show("  accept", ::accept(listener, nullptr, nullptr));
  edges.wait();

  std::puts("The server closes a descriptor.");
  ::close(last);
  edges.wait();
  if (::accept(listener, nullptr, nullptr) >= 0) {
    std::puts("Yet an accept succeeds: the client was still waiting.");
  }
}
