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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Waits for the next client, and returns its socket. It keeps trying if a signal interrupts it, or
// if no descriptor is free.
Fd accept_client(const Fd& listener) {
  todo(3);
}

// Serves one client until it leaves, and only then accepts the next.
[[noreturn]] void serve_iteratively(const Fd& listener) {
  todo(3);
}

// Starts a thread for each client. The thread ends when its client leaves.
[[noreturn]] void serve_with_threads(const Fd& listener) {
  todo(4);
}

// Starts a process for each client. The process ends when its client leaves, and leaves no zombie.
[[noreturn]] void serve_with_processes(Fd listener) {
  todo(5);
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
