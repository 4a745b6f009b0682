// Works out the sizes of what poll and select are given, from this machine's own types.
#include <sys/select.h>

#include "labs/common/claims/claim.h"

void compare(const char* title, std::size_t sockets, std::size_t highest) {
  // The kernel copies a set in whole words, up to the word that has the highest descriptor's bit.
  const std::size_t words = highest / NFDBITS + 1;
  std::puts(title);
  std::printf("  poll: %zu bytes\n", sockets * sizeof(pollfd));
  std::printf("  select: %zu bytes for each set\n", words * sizeof(fd_mask));
}

int main() {
  std::puts("These are worked out from the sizes of the types, and not measured.");
  compare("One socket, whose descriptor is 1000:", 1, 1000);
  compare("1000 sockets, whose descriptors are 3 to 1002:", 1000, 1002);
}
