// Starts 200 threads, which sleep in a read. Asks how large their stacks are, and how much of them
// is really in memory.
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <vector>

#include "labs/common/claims/claim.h"

claim::Connection idle;

void* work(void* /*unused*/) {
  char byte = 0;
  ::send(idle.server, &byte, 1, 0);  // "I have started."
  ::recv(idle.server, &byte, 1, 0);
  return nullptr;
}

int main() {
  idle = claim::connection();
  const auto page = static_cast<std::size_t>(::getpagesize());
  std::size_t reserved = 0;
  std::size_t in_memory = 0;
  std::array<pthread_t, 200> threads{};
  for (pthread_t& thread : threads) {
    errno = ::pthread_create(&thread, nullptr, work, nullptr);
    claim::need("pthread_create", -errno);
    char byte = 0;
    claim::need("recv", ::recv(idle.client, &byte, 1, 0));

    pthread_attr_t attributes{};
    errno = ::pthread_getattr_np(thread, &attributes);
    claim::need("pthread_getattr_np", -errno);
    void* stack = nullptr;
    std::size_t size = 0;
    ::pthread_attr_getstack(&attributes, &stack, &size);
    ::pthread_attr_destroy(&attributes);
    reserved += size;

    // mincore says, for each page, whether it is in memory.
    std::vector<unsigned char> pages((size + page - 1) / page);
    claim::need("mincore", ::mincore(stack, size, pages.data()));
    for (const unsigned char each : pages) {
      in_memory += (each & 1U) * page;
    }
  }
  std::printf("With %zu threads:\n", threads.size());
  std::printf("  their stacks reserve %8zu KiB\n", reserved / 1024);
  std::printf("  really in memory     %8zu KiB\n", in_memory / 1024);
  if (in_memory < reserved / 2) {
    std::puts("Most of each stack is not in memory.");
  }
}
