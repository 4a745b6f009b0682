// A client resets its connection. The server then reads twice, and sends.
#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  claim::reset(client);
  claim::wait_for(server, POLLHUP);
  std::puts("client: closed with a reset");

  char byte = 0;
  claim::show("server: first recv", ::recv(server, &byte, 1, 0));
  claim::show("server: second recv", ::recv(server, &byte, 1, 0));
  claim::show("server: send", ::send(server, "x", 1, MSG_NOSIGNAL));
}
