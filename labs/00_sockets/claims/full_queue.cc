// Fills a listen queue, connects one more client, and then makes room for it.
#include <netinet/tcp.h>
#include <sched.h>

#include "labs/common/claims/claim.h"

// For a listening socket, Linux reports the length of its queue in the field tcpi_unacked.
unsigned queued(int listener) {
  tcp_info info{};
  socklen_t size = sizeof info;
  claim::need("getsockopt", ::getsockopt(listener, IPPROTO_TCP, TCP_INFO, &info, &size));
  return info.tcpi_unacked;
}

// Waits for the client's connect to end, for at most this long, and says how it stands.
void report(int client, int milliseconds) {
  pollfd entry{.fd = client, .events = POLLOUT, .revents = 0};
  if (claim::need("poll", ::poll(&entry, 1, milliseconds)) == 0) {
    std::puts("client 3: no error, and still waiting");
  } else {
    std::puts((entry.revents & POLLERR) != 0 ? "client 3: failed" : "client 3: connected");
  }
}

int main() {
  const int listener = claim::listener(1);
  claim::connect_to(listener);
  claim::connect_to(listener);
  while (queued(listener) < 2) {
    ::sched_yield();
  }
  std::puts("server: backlog 1, with clients 1 and 2 in the queue");

  // SOCK_NONBLOCK lets this program go on while the kernel tries to connect.
  const int client = claim::need("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
  const sockaddr_in address = claim::address_of(listener);
  if (::connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0 &&
      errno != EINPROGRESS) {
    claim::show("client 3: connect", -1);
  }
  report(client, 200);

  claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("server: accepted one client");
  report(client, -1);  // The client's kernel tries again after a second.
}
