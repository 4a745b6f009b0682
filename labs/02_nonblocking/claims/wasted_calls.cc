// Counts the results of one sweep. It has a tenth of the question's connections, and one request.
#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  claim::limit_descriptors(2100);
  const int listener = claim::listener();
  std::array<claim::Connection, 1000> connections{};
  for (claim::Connection& each : connections) {
    each = claim::idle_connection(listener);
  }
  claim::need("send", ::send(connections[0].client, "x", 1, 0));
  claim::wait_for(connections[0].server, POLLIN);

  int useful = 0;
  int wasted = 0;
  for (const claim::Connection& each : connections) {
    char byte = 0;
    if (::recv(each.server, &byte, 1, MSG_DONTWAIT) > 0) {
      claim::need("send", ::send(each.server, &byte, 1, 0));
      useful += 2;
    } else if (errno == EAGAIN) {
      ++wasted;
    }
  }
  std::printf("One sweep over %zu connections, of which one has sent a byte:\n",
              connections.size());
  std::printf("  useful calls: %d\n  calls that met EAGAIN: %d\n", useful, wasted);
}
