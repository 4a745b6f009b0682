// Both ends of a connection send and neither reads, as when a server has reached its high-water
// mark. Asks the kernel how much it then stores for the server's socket.
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <array>

#include "labs/common/claims/claim.h"

// Sends until a call fails, and returns that call's result.
long fill(int fd) {
  static const std::array<char, 65536> bytes{};
  long result = 0;
  while (result >= 0) {
    result = ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT);
  }
  return result;
}

void describe(const char* buffer, int fd, unsigned long request) {
  int count = 0;
  claim::need("ioctl", ::ioctl(fd, request, &count));
  std::printf("the server's %s is %s: %d bytes\n", buffer, count > 0 ? "in use" : "empty", count);
}

int main() {
  const auto [client, server] = claim::connection();
  claim::show("client: after many sends, send", fill(client));
  claim::show("server: after many sends, send", fill(server));
  claim::wait_for(server, POLLIN);
  describe("receive buffer", server, SIOCINQ);
  describe("send buffer", server, SIOCOUTQ);
}
