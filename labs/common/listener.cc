#include "labs/common/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <thread>

#include "labs/common/error.h"

namespace course {

Fd listen_on_loopback(std::uint16_t port) {
  Fd listener(check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));

  // SO_REUSEADDR lets a restarted server have its port back while old connections sit in TIME_WAIT.
  // TCP_NODELAY, which accepted sockets inherit, sends a short reply without waiting for an ACK.
  const int on = 1;
  check("setsockopt", ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
  check("setsockopt", ::setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  check("bind", ::bind(listener.get(), generic, length));

  // From here the kernel completes handshakes by itself, and queues them until accept() is called.
  check("listen", ::listen(listener.get(), SOMAXCONN));

  check("getsockname", ::getsockname(listener.get(), generic, &length));
  std::printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
  std::fflush(stdout);
  return listener;
}

// It lists the fatal errors, since `man 2 accept` gives no complete list of the others.
void back_off_from_accept(int error) {
  if (error == EBADF || error == EFAULT || error == EINVAL || error == ENOTSOCK) {
    throw std::system_error(error, std::generic_category(), "accept");
  }
  if (error != EINTR && error != ECONNABORTED) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace course
