// Closes a socket too early, while a receive is in flight. Shows the danger that a session avoids
// by keeping its socket open until the last completion.
#include "labs/08_io_uring/claims/uring.h"

int main() {
  io_uring ring{};
  set_up(ring);
  const claim::Connection old = claim::socket_pair();
  const int listener = claim::listener();
  claim::connect_to(listener);
  claim::connect_to(listener);

  std::array<char, 16> buffer{};
  io_uring_prep_recv(io_uring_get_sqe(&ring), old.server, buffer.data(), buffer.size(), 0);
  submit(ring);
  std::printf("A receive is in flight on descriptor %d.\n", old.server);

  const auto accept_one = [&] {
    const int fd = claim::need("accept", ::accept(listener, nullptr, nullptr));
    std::printf("  A new client gets %d: %s number.\n", fd,
                fd == old.server ? "the same" : "another");
  };
  std::puts("While that descriptor is open:");
  accept_one();
  claim::show("close(that descriptor)", ::close(old.server));
  accept_one();

  claim::show("The old client sends", ::send(old.client, "hello", 5, MSG_NOSIGNAL));
  show_completion(ring, "The old receive still completes");
}
