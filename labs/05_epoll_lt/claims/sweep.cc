// Runs one iteration of an epoll loop that ends with std::erase_if. One client has sent a request.
// Counts the connections that each step has to deal with.
#include <vector>

#include "labs/common/claims/claim.h"

struct Client {
  int fd;
  bool finished;
};

int main() {
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  const auto [sender, busy] = claim::socket_pair();
  claim::watch(epoll, busy, EPOLLIN);
  std::vector<Client> clients{{.fd = busy, .finished = false}};

  for (const std::size_t total : {4, 40, 400}) {
    while (clients.size() < total) {
      clients.push_back({.fd = claim::socket_pair().server, .finished = false});
      claim::watch(epoll, clients.back().fd, EPOLLIN);
    }
    claim::need("write", ::write(sender, "x", 1));

    std::array<epoll_event, 400> events{};
    const int ready = ::epoll_wait(epoll, events.data(), events.size(), -1);
    char request = 0;
    claim::need("read", ::read(events[0].data.fd, &request, 1));
    int visited = 0;
    std::erase_if(clients, [&](const Client& client) {
      ++visited;
      return client.finished;
    });
    std::printf("%3zu connections: epoll_wait -> %d, erase_if visited %d\n", total, ready, visited);
  }
}
