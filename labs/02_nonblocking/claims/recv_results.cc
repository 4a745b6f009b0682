// Calls a nonblocking recv when there is no data, when there is some, and when the stream has
// ended.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  std::array<char, 101> buffer{};
  // MSG_DONTWAIT makes one call nonblocking, as O_NONBLOCK does for every call.
  const auto receive = [&] {
    claim::show("  recv", ::recv(server, buffer.data(), 100, MSG_DONTWAIT));
  };

  std::puts("The client has sent nothing yet.");
  receive();

  claim::need("send", ::send(client, "hello", 5, 0));
  claim::wait_for(server, POLLIN);
  std::puts("Now \"hello\" has arrived.");
  std::printf("  the buffer of the earlier recv holds \"%s\"\n", buffer.data());
  receive();
  std::printf("  the buffer holds \"%s\"\n", buffer.data());

  claim::need("shutdown", ::shutdown(client, SHUT_WR));
  claim::wait_for(server, POLLIN);
  std::puts("Now the client has finished sending.");
  receive();
}
