// Watches 400 sockets with poll and with epoll. Times one wait of each kind, first with one socket
// ready, and then with all of them ready.
#include <algorithm>
#include <ctime>
#include <vector>

#include "labs/common/claims/claim.h"

constexpr int kSockets = 400;

double microseconds_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

// Shows the fastest of many calls, because other programs can slow any one of them down.
void measure(const char* name, auto wait) {
  double fastest = 1e9;
  int ready = 0;
  for (int round = 0; round < 200; ++round) {
    const double start = microseconds_now();
    ready = wait();
    fastest = std::min(fastest, microseconds_now() - start);
  }
  std::printf("  %s -> %d, in %.1f microseconds\n", name, ready, fastest);
}

int main() {
  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  std::vector<int> clients;
  std::vector<pollfd> entries;
  while (clients.size() < kSockets) {
    const auto [client, server] = claim::socket_pair();
    clients.push_back(client);
    entries.push_back({.fd = server, .events = POLLIN, .revents = 0});
    claim::watch(epoll, server, EPOLLIN);
  }

  std::array<epoll_event, kSockets> events{};
  for (const int busy : {1, kSockets}) {
    for (int i = 0; i < busy; ++i) {
      claim::need("write", ::write(clients[i], "x", 1));
    }
    std::printf("With data on %d of %d sockets:\n", busy, kSockets);
    measure("poll", [&] { return ::poll(entries.data(), kSockets, 0); });
    measure("epoll_wait", [&] { return ::epoll_wait(epoll, events.data(), kSockets, 0); });
  }
}
