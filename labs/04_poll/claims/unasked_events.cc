// A client that has not been reading resets its connection. The server's entry asks only for
// POLLOUT, and the server does nothing about the answers.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  static const std::array<char, 65536> bytes{};
  while (::send(server, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
  claim::reset(client);
  claim::wait_for(server, POLLHUP);

  pollfd entry{.fd = server, .events = POLLOUT, .revents = 0};
  const auto name = [&](int event, const char* text) {
    return (entry.revents & event) != 0 ? text : "";
  };
  for (int call = 0; call < 3; ++call) {
    const int ready = ::poll(&entry, 1, -1);
    std::printf("poll(POLLOUT) -> %d, revents:%s%s%s%s\n", ready, name(POLLIN, " POLLIN"),
                name(POLLOUT, " POLLOUT"), name(POLLERR, " POLLERR"), name(POLLHUP, " POLLHUP"));
  }
}
