// Three blocking echo servers. They differ only in who calls echo_until_closed().

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <tuple>

#include "echo.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

namespace {

constexpr std::size_t kStackBytes = 262144;
constexpr timespec kShortagePause{.tv_sec = 0, .tv_nsec = 73'000'000};

void check_pthread(const char* call, int error) {
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), call);
  }
}

void* client_thread(void* owned) {
  const std::unique_ptr<Fd> client(static_cast<Fd*>(owned));
  echo_until_closed(client->get());
  return nullptr;
}

}  // namespace

// Waits for the next client, through signals and through a shortage of descriptors.
Fd accept_client(const Fd& listener) {
  for (;;) {
    if (Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)); client) {
      return client;
    }
    switch (errno) {
      case EINTR:
      case ECONNABORTED:
        break;
      case EMFILE:
      case ENFILE:
        ::clock_nanosleep(CLOCK_MONOTONIC, 0, &kShortagePause, nullptr);
        break;
      default:
        throw_errno("accept");
    }
  }
}

// Serves one client to its end, then the next.
[[noreturn]] void serve_iteratively(const Fd& listener) {
  for (;;) {
    echo_until_closed(accept_client(listener).get());
  }
}

// Gives each client a thread, which ends when the client does.
[[noreturn]] void serve_with_threads(const Fd& listener) {
  pthread_attr_t attributes{};
  check_pthread("pthread_attr_init", ::pthread_attr_init(&attributes));
  check_pthread("pthread_attr_setdetachstate",
                ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED));
  check_pthread("pthread_attr_setstacksize", ::pthread_attr_setstacksize(&attributes, kStackBytes));
  for (;;) {
    auto client = std::make_unique<Fd>(accept_client(listener));
    pthread_t thread{};
    if (::pthread_create(&thread, &attributes, client_thread, client.get()) == 0) {
      std::ignore = client.release();  // The thread owns it now.
    }
  }
}

// Gives each client a process, which ends when the client does and leaves no zombie.
[[noreturn]] void serve_with_processes(Fd listener) {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  action.sa_flags = SA_NOCLDWAIT;
  check("sigaction", ::sigaction(SIGCHLD, &action, nullptr));
  for (;;) {
    const Fd client = accept_client(listener);
    if (::fork() == 0) {
      listener.close();
      echo_until_closed(client.get());
      ::_exit(0);
    }
  }
}

void serve(const Options& options) {
  if (options.model == "iterative") {
    serve_iteratively(listen_on_loopback(options.port));
  }
  if (options.model == "thread") {
    serve_with_threads(listen_on_loopback(options.port));
  }
  if (options.model == "process") {
    serve_with_processes(listen_on_loopback(options.port));
  }
  throw std::invalid_argument("--model must be iterative, thread or process");
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
