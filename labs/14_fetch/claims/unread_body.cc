// Passes a body of 16 MiB from a server, through a network process, to a page that never reads it.
// One thread plays all three parts, over real sockets.
#include <sys/ioctl.h>

#include <array>
#include <string>

#include "labs/common/claims/claim.h"

int unread_in(int fd) {
  int bytes = 0;
  claim::need("ioctl", ::ioctl(fd, FIONREAD, &bytes));
  return bytes;
}

int main() {
  const auto [network, server] = claim::connection();
  std::array<int, 2> channel{};
  claim::need("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM, 0, channel.data()));

  std::array<char, 4096> piece{};
  std::string body;  // in the renderer: what has arrived, and the page has not read
  long sent = 0;
  while (sent < 16 << 20 && ::send(server, piece.data(), piece.size(), MSG_DONTWAIT) == 4096) {
    sent += 4096;
    // The network process forwards every byte, and the renderer's loop reads the channel.
    claim::need("recv", ::recv(network, piece.data(), piece.size(), MSG_WAITALL));
    claim::need("send", ::send(channel[0], piece.data(), piece.size(), 0));
    claim::need("recv", ::recv(channel[1], piece.data(), piece.size(), MSG_WAITALL));
    body.append(piece.data(), piece.size());
  }
  std::printf("the server sent %ld MiB without meeting a full socket\n", sent >> 20);
  std::printf("waiting in the network process's socket: %d bytes\n", unread_in(network));
  std::printf("waiting in the channel: %d bytes\n", unread_in(channel[1]));
  std::printf("waiting in the renderer: %zu MiB\n", body.size() >> 20);
}
