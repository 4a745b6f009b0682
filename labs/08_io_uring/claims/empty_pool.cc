// Three receives share a pool that has one buffer. Two of the clients send, and the server never
// gives the buffer back.
#include "labs/08_io_uring/claims/uring.h"

constexpr int kPool = 1;  // the number by which requests refer to the pool

int main() {
  io_uring ring{};
  set_up(ring);
  std::array<char, 16> buffer{};
  io_uring_prep_provide_buffers(io_uring_get_sqe(&ring), buffer.data(), buffer.size(), 1, kPool, 0);
  submit(ring);
  show_completion(ring, "Giving the pool one buffer");

  const std::array sockets{claim::socket_pair(), claim::socket_pair(), claim::socket_pair()};
  for (const claim::Connection& each : sockets) {
    io_uring_sqe* request = io_uring_get_sqe(&ring);
    io_uring_prep_recv(request, each.server, nullptr, buffer.size(), 0);
    io_uring_sqe_set_flags(request, IOSQE_BUFFER_SELECT);
    request->buf_group = kPool;
  }
  submit(ring);
  std::printf("Three receives are submitted. %u have completed.\n", io_uring_cq_ready(&ring));

  claim::show("A sends", ::write(sockets[0].client, "aaaaa", 5));
  show_completion(ring, "  A's receive");
  claim::show("B sends", ::write(sockets[1].client, "bbbbb", 5));
  show_completion(ring, "  B's receive");

  std::array<char, 16> own{};
  claim::show("recv(B's socket)", ::recv(sockets[1].server, own.data(), own.size(), MSG_DONTWAIT));
}
