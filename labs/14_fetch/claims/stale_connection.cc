// Sends a request on an idle connection that the server has just closed, and then on a new one.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  std::array<char, 16> bytes{};

  std::puts("on the idle connection:");
  const claim::Connection idle = claim::connection();
  claim::show("  server: close", ::close(idle.server));
  claim::wait_for(idle.client, POLLIN);  // The client's loop has not yet seen this event.
  claim::show("  client: send(GET)", ::send(idle.client, "GET", 3, 0));
  claim::show("  client: recv", ::recv(idle.client, bytes.data(), bytes.size(), 0));

  std::puts("on a new connection:");
  const claim::Connection fresh = claim::connection();
  claim::show("  client: send(GET)", ::send(fresh.client, "GET", 3, 0));
  claim::show("  server: recv", ::recv(fresh.server, bytes.data(), 3, MSG_WAITALL));
  claim::need("send", ::send(fresh.server, "200 OK", 6, 0));
  claim::show("  client: recv", ::recv(fresh.client, bytes.data(), 6, MSG_WAITALL));
}
