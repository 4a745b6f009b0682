// A server closes two connections: one whose request it has read, and one with unread bytes.
#include <array>

#include "labs/common/claims/claim.h"

void close_after_reading(std::size_t count) {
  const auto [client, server] = claim::connection();
  std::array<char, 5> buffer{};
  claim::show("client: send(\"hello\")", ::send(client, "hello", 5, 0));
  claim::show("server: recv", ::recv(server, buffer.data(), count, 0));
  claim::show("server: close", ::close(server));
  claim::show("client: recv", ::recv(client, buffer.data(), buffer.size(), 0));
}

int main() {
  std::puts("The server reads every byte:");
  close_after_reading(5);
  std::puts("\nThe server leaves two bytes unread:");
  close_after_reading(3);
}
