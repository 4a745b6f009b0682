// Accepts a client from a nonblocking listener, and looks at the flags of both sockets.
#include <fcntl.h>

#include "labs/common/claims/claim.h"

void describe(const char* name, int fd) {
  const int flags = claim::need("fcntl", ::fcntl(fd, F_GETFL));
  std::printf("%s is %s\n", name, (flags & O_NONBLOCK) != 0 ? "nonblocking" : "blocking");
}

int main() {
  const int listener = claim::need("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  claim::need("bind", ::bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address));
  claim::need("listen", ::listen(listener, 1));
  describe("the listener", listener);

  claim::connect_to(listener);
  claim::wait_for(listener, POLLIN);
  describe("the accepted socket", claim::need("accept", ::accept(listener, nullptr, nullptr)));
}
