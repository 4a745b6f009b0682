// Blocks four workers on slow files. Then a client connects, and asks for a cached file.
#include <fcntl.h>
#include <sys/stat.h>

#include "labs/11_thread_pool/claims/four_readers.h"

int main() {
  start_four_workers();
  claim::need("mkfifo", ::mkfifo("slow", 0600));
  const int slow = claim::need("open", ::open("slow", O_RDWR));
  for (int count = 0; count < 4; ++count) {
    queued.push(slow);
    started.pop();
  }
  std::puts("four workers are reading a FIFO");

  const int listener = claim::listener();
  claim::connect_to(listener);
  claim::need("accept", ::accept(listener, nullptr, nullptr));
  std::puts("the main thread has accepted a new client");

  const int small = claim::need("open", ::open("small", O_RDWR | O_CREAT, 0600));
  claim::need("pwrite", ::pwrite(small, "x", 1, 0));  // It was just written, so it is cached.
  queued.push(small);
  std::puts("the client asks for a cached file");
  show_jobs();

  std::puts("one byte is written to the FIFO");
  claim::need("write", ::write(slow, "x", 1));
  for (int count = 0; count < 2; ++count) {
    std::printf("  finished: %s\n", finished.pop() == small ? "the cached file" : "a slow read");
  }
}
