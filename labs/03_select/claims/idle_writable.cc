// Asks select about a connection on which nothing has been sent.
#include "labs/03_select/claims/ask_select.h"
#include "labs/common/claims/claim.h"

int main() {
  const int server = claim::connection().server;
  std::puts("(1 means ready now. 0 means that select would sleep.)");
  claim::show("select(readable?)", select_for_reading(server));
  for (int call = 0; call < 3; ++call) {
    claim::show("select(writable?)", select_for_writing(server));
  }
}
