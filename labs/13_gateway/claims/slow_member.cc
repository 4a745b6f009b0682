// Publishes 16 MiB to two members, of which one never reads. It tries two ways to treat that one.
#include <array>

#include "labs/common/claims/claim.h"

constexpr int kMessages = 4096;
constexpr long kSize = 4096;

void publish(bool pause_the_sender) {
  const claim::Connection reader = claim::connection();
  const claim::Connection slow = claim::connection();
  const int room = 65536;  // so that the result does not depend on this machine's settings
  claim::need("setsockopt", ::setsockopt(slow.server, SOL_SOCKET, SO_SNDBUF, &room, sizeof room));
  claim::need("setsockopt", ::setsockopt(slow.client, SOL_SOCKET, SO_RCVBUF, &room, sizeof room));

  std::array<char, kSize> message{};
  long queued = 0;  // what the slow member's socket has refused, and the gateway must keep
  int received = 0;
  while (received < kMessages && (queued == 0 || !pause_the_sender)) {
    claim::need("send", ::send(reader.server, message.data(), kSize, 0));
    claim::need("recv", ::recv(reader.client, message.data(), kSize, MSG_WAITALL));
    ++received;
    const long sent = ::send(slow.server, message.data(), kSize, MSG_DONTWAIT);
    queued += sent < 0 ? kSize : kSize - sent;
  }
  std::printf("  the member that reads %s: %d of %d\n",
              received < kMessages ? "is held up" : "gets every message", received, kMessages);
  std::printf("  the slow member's queue is %s 8 MiB: %ld bytes\n",
              queued > 8 << 20 ? "over" : "under", queued);
}

int main() {
  std::puts("pause the sender when a member's socket is full:");
  publish(true);
  std::puts("do nothing:");
  publish(false);
}
