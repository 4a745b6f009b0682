// A client is waiting, and the server has no free descriptor. Later, one becomes free.
#include "labs/03_select/claims/ask_select.h"
#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

int main() {
  const int listener = claim::listener();
  const int client = claim::connect_to(listener);
  claim::show("the client's send(\"x\")", ::send(client, "x", 1, 0));
  claim::wait_for(listener, POLLIN);

  const int last = claim::need("dup", ::dup(0));
  claim::limit_descriptors(last + 1);  // Every number under the limit is now in use.
  for (int attempt = 0; attempt < 2; ++attempt) {
    claim::show("accept", ::accept(listener, nullptr, nullptr));
    claim::show("select(is the listener readable?)", select_for_reading(listener));
  }

  claim::show("\nclose(another descriptor)", ::close(last));
  const long server = claim::show("accept", ::accept(listener, nullptr, nullptr));
  char byte = 0;
  claim::show("recv", ::recv(static_cast<int>(server), &byte, 1, 0));
  claim::show("select(is the listener readable?)", select_for_reading(listener));
}
