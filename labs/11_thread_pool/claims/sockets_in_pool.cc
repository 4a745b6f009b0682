// Reads five sockets in a pool of four workers. Only the fifth client has sent anything.
#include "labs/11_thread_pool/claims/four_readers.h"

int main() {
  start_four_workers();
  claim::Connection idle{};
  for (int count = 0; count < 4; ++count) {
    idle = claim::connection();
    queued.push(idle.server);
    started.pop();
  }
  std::puts("four workers are reading four idle connections");

  const claim::Connection busy = claim::connection();
  queued.push(busy.server);
  claim::need("send", ::send(busy.client, "x", 1, 0));
  claim::wait_for(busy.server, POLLIN);
  std::puts("a fifth client's byte has arrived");
  show_jobs();

  std::puts("one of the idle clients leaves");
  ::close(idle.client);
  for (int count = 0; count < 2; ++count) {
    const bool fifth = finished.pop() == busy.server;
    std::printf("  finished: the read of %s\n", fifth ? "the fifth client" : "the one that left");
  }
}
