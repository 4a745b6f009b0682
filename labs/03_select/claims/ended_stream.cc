// A client half-closes. The server asks select about reading, and reads, three times.
#include "labs/03_select/claims/ask_select.h"
#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  claim::show("the client's shutdown(SHUT_WR)", ::shutdown(client, SHUT_WR));
  claim::wait_for(server, POLLIN);

  for (int iteration = 0; iteration < 3; ++iteration) {
    claim::show("select(readable?)", select_for_reading(server));
    char byte = 0;
    claim::show("recv", ::recv(server, &byte, 1, MSG_DONTWAIT));
  }
}
