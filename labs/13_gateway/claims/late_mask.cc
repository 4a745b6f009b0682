// Sends SIGTERM to two small servers. One blocks it after starting a worker, and one before.
#include <pthread.h>
#include <semaphore.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>

#include "labs/common/claims/claim.h"

sem_t running;

void* work(void* /*unused*/) {
  ::sem_post(&running);
  for (;;) {
    ::pause();
  }
}

void start_worker() {
  ::sem_init(&running, 0, 0);
  pthread_t worker{};
  errno = ::pthread_create(&worker, nullptr, work, nullptr);
  claim::need("pthread_create", -errno);
  ::sem_wait(&running);
}

[[noreturn]] void serve(bool worker_first) {
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, SIGTERM);
  if (worker_first) {
    start_worker();
  }
  ::sigprocmask(SIG_BLOCK, &only, nullptr);
  if (!worker_first) {
    start_worker();
  }
  const int signals = claim::need("signalfd", ::signalfd(-1, &only, 0));
  ::kill(::getpid(), SIGTERM);  // to the whole process, as the command `kill` sends it
  signalfd_siginfo info{};
  claim::need("read", ::read(signals, &info, sizeof info));
  std::printf("  the signalfd reports SIG%s\n", ::sigabbrev_np(static_cast<int>(info.ssi_signo)));
  std::exit(0);
}

void run(const char* title, bool worker_first) {
  std::puts(title);
  std::fflush(stdout);
  if (claim::need("fork", ::fork()) == 0) {
    serve(worker_first);
  }
  int status = 0;
  claim::need("wait", ::wait(&status));
  if (WIFSIGNALED(status)) {
    std::printf("  the server is killed by SIG%s\n", ::sigabbrev_np(WTERMSIG(status)));
  } else {
    std::printf("  the server exits with status %d\n", WEXITSTATUS(status));
  }
}

int main() {
  run("start a worker, and then block SIGTERM:", true);
  run("block SIGTERM, and then start a worker:", false);
}
