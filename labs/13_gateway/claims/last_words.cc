// Writes a Close frame to a client that is behind with its reading, and is still sending.
// The server ends the connection in two ways.
#include <array>

#include "labs/common/claims/claim.h"

// The client has a small socket buffer, so most of what is sent waits in the server's kernel.
claim::Connection slow_connection() {
  const int listener = claim::listener();
  const int client = claim::need("socket", ::socket(AF_INET, SOCK_STREAM, 0));
  const int small = 4096;
  claim::need("setsockopt", ::setsockopt(client, SOL_SOCKET, SO_RCVBUF, &small, sizeof small));
  const sockaddr_in to = claim::address_of(listener);
  claim::need("connect", ::connect(client, reinterpret_cast<const sockaddr*>(&to), sizeof to));
  const int server = claim::need("accept", ::accept(listener, nullptr, nullptr));
  const int large = 131072;
  claim::need("setsockopt", ::setsockopt(server, SOL_SOCKET, SO_SNDBUF, &large, sizeof large));
  return {.client = client, .server = server};
}

void say_goodbye(bool close_at_once) {
  const auto [client, server] = slow_connection();
  claim::need("send", ::send(client, "more", 4, 0));
  claim::wait_for(server, POLLIN);

  std::array<char, 32768> bytes{};  // earlier messages: all zero
  claim::need("send", ::send(server, bytes.data(), bytes.size(), 0));
  claim::show("  server: send(the Close frame)", ::send(server, "\x88\x02\x03\xe9", 4, 0));
  if (close_at_once) {
    ::close(server);
  } else {
    ::shutdown(server, SHUT_WR);
    claim::need("recv", ::recv(server, bytes.data(), bytes.size(), 0));
  }

  long got = 0;
  bool seen = false;
  while ((got = ::recv(client, bytes.data(), bytes.size(), 0)) > 0) {
    seen = seen || std::memchr(bytes.data(), 0x88, got) != nullptr;
  }
  claim::show("  client: its last recv", got);
  std::printf("  client: %s the Close frame\n", seen ? "saw" : "never saw");
}

int main() {
  std::puts("close, with the client's bytes unread:");
  say_goodbye(true);
  std::puts("shut down the sending side, and go on reading:");
  say_goodbye(false);
}
