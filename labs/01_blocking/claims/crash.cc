// The code that serves client A crashes, in each kind of server. Client B then asks for an echo.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdint>

#include "labs/common/claims/claim.h"

enum class Model : std::uint8_t { kIterative, kThreads, kProcesses };

void* serve_a(void* /*unused*/) {
  ::prctl(PR_SET_DUMPABLE, 0);  // Leave no core file.
  std::raise(SIGSEGV);
  return nullptr;
}

// Serves A, which crashes. If the server is still there afterwards, it echoes a byte to B.
void server(Model model, int listener) {
  // The iterative server leaves B in its listen queue while it serves A.
  const auto accept_b = [&] { return claim::need("accept", ::accept(listener, nullptr, nullptr)); };
  int b = model == Model::kIterative ? -1 : accept_b();
  if (model == Model::kIterative) {
    serve_a(nullptr);
    b = accept_b();
  } else if (model == Model::kThreads) {
    pthread_t thread{};
    errno = ::pthread_create(&thread, nullptr, serve_a, nullptr);
    claim::need("pthread_create", -errno);
    ::pthread_join(thread, nullptr);
  } else {
    if (claim::need("fork", ::fork()) == 0) {
      serve_a(nullptr);
    }
    ::wait(nullptr);
  }
  char byte = 0;
  ::recv(b, &byte, 1, 0);
  ::send(b, &byte, 1, 0);
}

void run(const char* name, Model model) {
  const int listener = claim::listener();
  const int b = claim::connect_to(listener);
  if (claim::need("fork", ::fork()) == 0) {
    server(model, listener);
    ::_exit(0);
  }
  ::close(listener);
  char byte = 'x';
  ::send(b, &byte, 1, MSG_NOSIGNAL);
  const bool is_served = ::recv(b, &byte, 1, 0) == 1;
  ::wait(nullptr);
  std::printf("%s: B %s\n", name, is_served ? "got its echo" : "lost its connection");
}

int main() {
  run("iterative", Model::kIterative);
  run("threads", Model::kThreads);
  run("processes", Model::kProcesses);
}
