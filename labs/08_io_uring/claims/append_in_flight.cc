// Appends to a vector while a send of its bytes is in flight. This is a bug on purpose: the send is
// left with the address of freed memory, which malloc then gives to something else.
#include <string_view>
#include <vector>

#include "labs/08_io_uring/claims/uring.h"

int main() {
  io_uring ring{};
  set_up(ring);
  const auto [client, server] = claim::socket_pair();

  // Fill the socket, so that the send has to wait.
  std::array<char, 4096> filler{};
  int pieces = 0;
  while (::send(server, filler.data(), filler.size(), MSG_DONTWAIT) > 0) {
    ++pieces;
  }

  std::vector<char> buffer{'h', 'e', 'l', 'l', 'o'};
  io_uring_prep_send(io_uring_get_sqe(&ring), server, buffer.data(), buffer.size(), 0);
  submit(ring);
  std::puts(R"(A send of "hello" is in flight. The server appends " world".)");

  const std::string_view more = " world";
  buffer.insert(buffer.end(), more.begin(), more.end());
  const std::vector<char> unrelated{'o', 't', 'h', 'e', 'r'};
  std::printf("Then it makes a new vector, which holds \"%.5s\".\n", unrelated.data());

  for (; pieces > 0; --pieces) {
    claim::need("recv", ::recv(client, filler.data(), filler.size(), MSG_WAITALL));
  }
  show_completion(ring, "The client makes room, and the send completes");
  std::array<char, 16> got{};
  claim::need("recv", ::recv(client, got.data(), got.size() - 1, 0));
  std::printf("The client receives: %s\n", got.data());
}
