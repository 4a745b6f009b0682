// Watches 1,000 connections with poll. First one client sends a request, and then they all do.
#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  claim::limit_descriptors(2100);
  const int listener = claim::listener();
  std::array<int, 1000> clients{};
  std::array<pollfd, 1000> entries{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto [client, server] = claim::idle_connection(listener);
    clients[i] = client;
    entries[i] = {.fd = server, .events = POLLIN, .revents = 0};
  }

  const auto call = [&] { return claim::need("poll", ::poll(entries.data(), entries.size(), -1)); };
  const auto measure = [&](std::size_t senders) {
    for (std::size_t i = 0; i < senders; ++i) {
      claim::need("send", ::send(clients[i], "x", 1, 0));
      claim::wait_for(entries[i].fd, POLLIN);
    }
    const int ready = call();
    const double time = claim::microseconds_for(call);
    std::printf("poll(1000 entries) -> %d, in %.0f us: %.2f us for each request\n", ready, time,
                time / ready);
  };
  measure(1);
  measure(1000);
}
