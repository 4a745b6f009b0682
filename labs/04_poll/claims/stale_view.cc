// Takes a copy and a view of an array of entries. Then adds entries, as a server does when it
// accepts clients in the middle of its loop.
#include <poll.h>

#include <cstdint>
#include <cstdio>
#include <vector>

int main() {
  std::vector<pollfd> entries{{.fd = 3, .events = POLLIN, .revents = POLLIN},
                              {.fd = 4, .events = POLLIN, .revents = POLLIN}};
  const std::vector<pollfd> copy(entries.begin(), entries.end());
  // A view is only an address and a length. This keeps the address as a number, since using the
  // view below would be undefined behaviour.
  const auto view = reinterpret_cast<std::uintptr_t>(entries.data());
  std::printf("The array has %zu entries, and room for %zu.\n", entries.size(), entries.capacity());

  const std::size_t room = entries.capacity();
  for (int fd = 5; entries.size() <= room; ++fd) {
    entries.push_back({.fd = fd, .events = POLLIN, .revents = 0});
    std::printf("Added descriptor %d.\n", fd);
  }

  const bool has_moved = reinterpret_cast<std::uintptr_t>(entries.data()) != view;
  std::puts(has_moved ? "The array has moved. The view points to its old place."
                      : "The array is where it was.");
  std::printf("The copy still has descriptors %d and %d.\n", copy[0].fd, copy[1].fd);
}
