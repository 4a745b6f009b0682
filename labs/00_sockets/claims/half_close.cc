// A client sends a request. Shows what each end can read before and after the client half-closes.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const auto [client, server] = claim::connection();
  std::array<char, 100> buffer{};
  const auto receive = [&](int fd, int flags) {
    return ::recv(fd, buffer.data(), buffer.size(), flags);
  };

  claim::show("client: send(\"hello\")", ::send(client, "hello", 5, 0));
  claim::show("server: recv", receive(server, 0));
  // With MSG_DONTWAIT, a call that would wait fails instead.
  std::puts("(EAGAIN means that an ordinary recv would wait here.)");
  claim::show("server: recv", receive(server, MSG_DONTWAIT));
  claim::show("client: recv", receive(client, MSG_DONTWAIT));

  claim::show("\nclient: shutdown(SHUT_WR)", ::shutdown(client, SHUT_WR));
  claim::show("server: recv", receive(server, 0));
  claim::show("server: send(\"bye\")", ::send(server, "bye", 3, MSG_NOSIGNAL));
  claim::show("client: recv", receive(client, 0));
}
