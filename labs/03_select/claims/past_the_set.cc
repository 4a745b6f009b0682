// Gives FD_SET one socket, whose descriptor is 1,500, and looks for the byte that has changed.
#include <fcntl.h>
#include <sys/select.h>

#include <array>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

void watch(int fd) {
  // The second set is only here to take the damage. In a real program, anything could be there.
  std::array<fd_set, 2> memory{};
  FD_SET(fd, memory.data());  // NOLINT(clang-analyzer-security.ArrayBound): this is the lesson

  const auto* bytes = reinterpret_cast<const unsigned char*>(memory.data());
  for (std::size_t i = 0; i < sizeof memory; ++i) {
    if (bytes[i] != 0) {
      const char* where = i < sizeof(fd_set) ? "inside" : "outside";
      std::printf("FD_SET(%d) changed byte %zu, %s the set\n", fd, i, where);
    }
  }
}

int main() {
  claim::limit_descriptors(1600);
  const int low = claim::need("socket", ::socket(AF_INET, SOCK_STREAM, 0));
  std::printf("An fd_set has %zu bytes.\n", sizeof(fd_set));
  watch(claim::need("fcntl", ::fcntl(low, F_DUPFD, 1500)));
}
