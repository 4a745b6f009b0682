// Three blocking echo servers. They differ only in who calls echo_until_closed().

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include "echo.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {

// Waits for the next client, and returns its socket. It keeps trying if a signal interrupts it, or
// if no descriptor is free.
Fd accept_client(const Fd& listener) {
  // SOLUTION task 3
  for (;;) {
    Fd client(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client) {
      return client;
    }
    if (errno == EMFILE || errno == ENFILE) {
      // accept() does not block until a descriptor is free: it fails at once, every time. Newcomers
      // can wait in the listen queue while other threads finish.
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    } else if (errno != EINTR && errno != ECONNABORTED) {
      back_off_from_accept(errno);
    }
  }
  // END SOLUTION
}

// Serves one client until it leaves, and only then accepts the next.
[[noreturn]] void serve_iteratively(const Fd& listener) {
  // SOLUTION task 3
  for (;;) {
    const Fd client = accept_client(listener);
    echo_until_closed(client.get());
  }
  // END SOLUTION
}

// Starts a thread for each client. The thread ends when its client leaves.
[[noreturn]] void serve_with_threads(const Fd& listener) {
  // SOLUTION task 4
  for (;;) {
    Fd client = accept_client(listener);
    try {
      // The thread outlives this iteration, so it must own the socket, not refer to it. Detached,
      // it frees its own stack when it ends.
      std::thread([client = std::move(client)] { echo_until_closed(client.get()); }).detach();
    } catch (const std::system_error&) {
      continue;  // Out of threads. The lambda closed this client; the others carry on.
    }
  }
  // END SOLUTION
}

// SOLUTION
// Signals do not queue: one SIGCHLD may stand for many children.
void reap_children(int /*signal*/) {
  const int interrupted_errno = errno;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  errno = interrupted_errno;
}

// END SOLUTION
// Starts a process for each client. The process ends when its client leaves, and leaves no zombie.
[[noreturn]] void serve_with_processes(Fd listener) {
  // SOLUTION task 5
  struct sigaction action{};
  action.sa_handler = reap_children;
  check("sigaction", ::sigaction(SIGCHLD, &action, nullptr));

  for (;;) {
    const Fd client = accept_client(listener);
    if (::fork() == 0) {
      listener.close();  // Or the port would stay taken after the parent is gone.
      echo_until_closed(client.get());
      ::_exit(0);
    }
    // The parent's copy closes here: the client sees the end only when every copy has closed.
    // If fork() failed, that turns this client away.
  }
  // END SOLUTION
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
