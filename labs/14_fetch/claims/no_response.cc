// Sends a POST to two servers that close without answering. Only one has read the request.
#include <array>

#include "labs/common/claims/claim.h"

void post(bool server_reads_it) {
  const auto [client, server] = claim::connection();
  std::array<char, 4> bytes{};
  long read_by_server = 0;
  if (!server_reads_it) {
    ::close(server);
    claim::wait_for(client, POLLIN);  // The client's loop has not yet seen this event.
  }
  claim::show("  client: send(POST)", ::send(client, "POST", 4, 0));
  if (server_reads_it) {
    read_by_server = ::recv(server, bytes.data(), bytes.size(), MSG_WAITALL);
    ::close(server);
  }
  claim::show("  client: recv", ::recv(client, bytes.data(), bytes.size(), 0));
  std::printf("  the server has read %ld bytes\n", read_by_server);
}

int main() {
  std::puts("the server closes before the request arrives:");
  post(false);
  std::puts("the server reads the request, and closes before it answers:");
  post(true);
}
