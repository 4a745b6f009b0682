// A client connects and sends twice. Only then does the server accept it, and read once.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const int listener = claim::listener();
  const int client = claim::connect_to(listener);
  std::puts("client: connected, and the server has not called accept");
  claim::show("client: send(\"one\")", ::send(client, "one", 3, 0));
  claim::show("client: send(\"two\")", ::send(client, "two", 3, 0));

  const int server = claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("server: accepted");
  // The question is about a server that reads late. So wait, without taking any bytes, until all
  // six have arrived.
  std::array<char, 101> buffer{};
  claim::need("recv", ::recv(server, buffer.data(), 6, MSG_PEEK | MSG_WAITALL));
  buffer = {};

  claim::show("server: recv(room for 100)", ::recv(server, buffer.data(), 100, 0));
  std::printf("server: the buffer holds \"%s\"\n", buffer.data());
}
