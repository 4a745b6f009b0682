// Two fetches share a channel. The renderer stops reading it, because of the first one's body.
#include <array>

#include "labs/common/claims/claim.h"

struct Message {
  int fetch;
  std::array<char, 1020> bytes;
};

int main() {
  std::array<int, 2> ends{};
  claim::need("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()));
  const auto [network, renderer] = ends;
  const Message large{.fetch = 1, .bytes = {}};
  const Message small{.fetch = 2, .bytes = {}};

  int count = 0;
  while (::send(network, &large, sizeof large, 0) > 0) {
    ++count;
  }
  std::printf("the renderer is not reading, and %d KiB of fetch 1 fill the channel\n", count);
  claim::show("network process: send(more of fetch 1)", ::send(network, &large, sizeof large, 0));
  claim::show("network process: send(fetch 2's head)", ::send(network, &small, sizeof small, 0));

  Message taken{};
  count = 0;
  while (::recv(renderer, &taken, sizeof taken, 0) > 0) {
    ++count;
  }
  std::printf("the renderer reads again, and takes %d KiB of fetch %d\n", count, taken.fetch);
  claim::show("network process: send(fetch 2's head)", ::send(network, &small, sizeof small, 0));
}
