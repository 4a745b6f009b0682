// Accepts clients A and B, closes A's descriptor, and then accepts client C.
#include "labs/common/claims/claim.h"

int main() {
  const int listener = claim::listener();
  // The three clients wait in the listen queue. Their sockets are in another process, so that they
  // use none of this one's numbers.
  if (claim::need("fork", ::fork()) == 0) {
    for (int client = 0; client < 3; ++client) {
      claim::connect_to(listener);
    }
    ::_exit(0);
  }

  const long a = claim::show("accept(client A)", ::accept(listener, nullptr, nullptr));
  claim::show("accept(client B)", ::accept(listener, nullptr, nullptr));
  claim::show("close(A's descriptor)", ::close(static_cast<int>(a)));
  claim::show("accept(client C)", ::accept(listener, nullptr, nullptr));
}
