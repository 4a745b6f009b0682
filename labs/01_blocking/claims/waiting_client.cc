// The server has accepted client A. Client B connects and sends, and is accepted only after A has
// left.
#include <array>

#include "labs/common/claims/claim.h"

int main() {
  const int listener = claim::listener();
  const int a = claim::connect_to(listener);
  const int serving_a = claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("server: accepted A");

  const int b = claim::connect_to(listener);
  std::puts("B: connected");
  claim::show("B: send(\"hello\")", ::send(b, "hello", 5, 0));

  ::close(a);
  ::close(serving_a);
  const int serving_b = claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("server: A has left, so accepted B");
  std::array<char, 101> buffer{};
  claim::show("server: recv", ::recv(serving_b, buffer.data(), 100, 0));
  std::printf("server: the buffer holds \"%s\"\n", buffer.data());
}
