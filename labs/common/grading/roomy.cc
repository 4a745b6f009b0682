// Lets the grader give a server's sockets large receive buffers, by setting LAB_ROOMY. The kernel
// enlarges them by itself, but how much depends on timing. A client's socket inherits the size from
// the listener.

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
extern "C" int listen(int fd, int backlog) noexcept {
  if (std::getenv("LAB_ROOMY") != nullptr) {
    const int bytes = 1 << 20;  // or net.core.rmem_max, if that is less
    ::setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
  }
  return static_cast<int>(::syscall(SYS_listen, fd, backlog));
}
