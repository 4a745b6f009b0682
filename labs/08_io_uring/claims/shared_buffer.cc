// Gives the receives of two clients the same buffer. Both clients send before the server has
// looked at the buffer.
#include "labs/08_io_uring/claims/uring.h"

int main() {
  io_uring ring{};
  set_up(ring);
  const claim::Connection a = claim::socket_pair();
  const claim::Connection b = claim::socket_pair();

  std::array<char, 16> buffer{};
  io_uring_prep_recv(io_uring_get_sqe(&ring), a.server, buffer.data(), buffer.size(), 0);
  io_uring_prep_recv(io_uring_get_sqe(&ring), b.server, buffer.data(), buffer.size(), 0);
  submit(ring);
  std::puts("Two receives are in flight, into one buffer.");

  claim::show("A sends \"aaaaa\"", ::write(a.client, "aaaaa", 5));
  show_completion(ring, "  A's receive");
  claim::show("B sends \"bbbbb\"", ::write(b.client, "bbbbb", 5));
  show_completion(ring, "  B's receive");

  std::printf("The buffer holds: %s\n", buffer.data());
  claim::show("recv(A's socket)", ::recv(a.server, buffer.data(), buffer.size(), MSG_DONTWAIT));
}
