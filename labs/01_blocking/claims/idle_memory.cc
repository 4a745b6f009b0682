// Starts 200 processes, and then 200 threads. Each sleeps in a read, as it would for an idle
// client. Asks /proc what they cost.
#include <pthread.h>
#include <sys/wait.h>

#include <array>

#include "labs/common/claims/claim.h"

constexpr int kClients = 200;
claim::Connection idle;  // The workers read from its server end, and the client sends nothing.

// The number of KiB on the line that begins with `name`, in a file of /proc/PID.
long kib(pid_t pid, const char* file, const char* name) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/%s", pid, file);
  std::FILE* lines = std::fopen(text.data(), "r");
  if (lines == nullptr) {
    return claim::need("fopen", -1);
  }
  long found = 0;
  while (found == 0 && std::fgets(text.data(), text.size(), lines) != nullptr) {
    if (std::strncmp(text.data(), name, std::strlen(name)) == 0) {
      found = std::strtol(text.data() + std::strlen(name), nullptr, 10);
    }
  }
  std::fclose(lines);
  return found;
}

// The memory that only this process has written to, plus its page tables.
long used(pid_t pid) {
  return kib(pid, "smaps_rollup", "Private_Dirty:") + kib(pid, "status", "VmPTE:");
}

void* work(void* /*unused*/) {
  char byte = 0;
  ::send(idle.server, &byte, 1, 0);  // "I have started."
  ::recv(idle.server, &byte, 1, 0);
  return nullptr;
}

void wait_until_started() {
  std::array<char, kClients> bytes{};
  claim::need("recv", ::recv(idle.client, bytes.data(), bytes.size(), MSG_WAITALL));
}

int main() {
  idle = claim::connection();
  std::array<pid_t, kClients> children{};
  for (pid_t& child : children) {
    child = claim::need("fork", ::fork());
    if (child == 0) {
      ::close(idle.client);
      work(nullptr);
      ::_exit(0);
    }
  }
  wait_until_started();
  long total = 0;
  for (const pid_t child : children) {
    total += used(child);
  }
  std::printf("200 processes use   %8ld KiB\n", total);
  ::close(idle.client);  // Their reads return, and they end.
  while (::wait(nullptr) > 0) {
  }

  idle = claim::connection();
  const pid_t self = ::getpid();
  const long used_before = used(self);
  for (int count = 0; count < kClients; ++count) {
    pthread_t thread{};
    errno = ::pthread_create(&thread, nullptr, work, nullptr);
    claim::need("pthread_create", -errno);
  }
  wait_until_started();
  const long in_use = used(self) - used_before;
  std::printf("200 threads use     %8ld KiB\n", in_use);
  std::printf("The threads use %s.\n", in_use < total ? "less" : "no less");
}
