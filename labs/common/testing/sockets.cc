#include "labs/common/testing/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/testing/seed.h"

namespace course::testing {
namespace {

SocketPair make_pair(int flags) {
  std::array<int, 2> ends{};
  check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | flags, 0, ends.data()));
  SocketPair pair{.server = Fd(ends[0]), .client = Fd(ends[1])};
  set_send_buffer(ends[0], 4096);
  return pair;
}

int port_of(int fd, int (*name)(int, sockaddr*, socklen_t*)) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  name(fd, reinterpret_cast<sockaddr*>(&address), &size);
  return address.sin_family == AF_INET ? ntohs(address.sin_port) : -1;
}

}  // namespace

SocketPair blocking_pair() { return make_pair(0); }
SocketPair nonblocking_pair() { return make_pair(SOCK_NONBLOCK); }

std::string pattern(std::size_t size) {
  std::minstd_rand random(size);
  std::minstd_rand letters(graders_seed());
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random() >> 8U);
    // Only the letters follow the seed. Where the NULs are must not be a matter of luck.
    if (byte >= 'a' && byte <= 'z') {
      byte = static_cast<char>('a' + letters() % 26);
    }
  }
  return bytes;
}

std::size_t put(const Fd& socket, std::string_view bytes) {
  const ssize_t sent =
      ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent > 0 ? static_cast<std::size_t>(sent) : 0;
}

std::string take(const Fd& socket) {
  std::string bytes;
  std::array<char, 4096> chunk{};
  for (;;) {
    const ssize_t got = ::recv(socket.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (got <= 0) {
      return bytes;
    }
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
}

std::string take(const Fd& socket, std::size_t most) {
  std::string bytes(std::min(most, unread(socket.get())), '\0');
  if (!bytes.empty()) {
    bytes.resize(check("recv", ::recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT)));
  }
  return bytes;
}

std::size_t unread(int fd) {
  int count = 0;
  return ::ioctl(fd, FIONREAD, &count) < 0 ? 0 : count;
}

bool shows(int fd, int flags) {
  pollfd entry{.fd = fd, .events = static_cast<short>(flags), .revents = 0};
  check("poll", eintr::retry([&] { return ::poll(&entry, 1, 0); }));
  return (entry.revents & flags) != 0;
}

void set_send_buffer(int fd, int bytes) {
  check("setsockopt", ::setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes));
}

void fill(const Fd& socket) {
  const std::string chunk(4096, 'x');
  while (put(socket, chunk) > 0) {
  }
}

bool at_end(const Fd& socket) {
  char byte = 0;
  const ssize_t got = ::recv(socket.get(), &byte, 1, MSG_DONTWAIT | MSG_PEEK);
  return got == 0 || (got < 0 && errno == ECONNRESET);
}

// For a listening socket, Linux reports the length of the accept queue as tcpi_unacked.
int own_port(int fd) { return port_of(fd, ::getsockname); }

int peer_port(int fd) { return port_of(fd, ::getpeername); }

unsigned clients_waiting(int listener) {
  tcp_info info{};
  socklen_t length = sizeof info;
  check("getsockopt", ::getsockopt(listener, IPPROTO_TCP, TCP_INFO, &info, &length));
  return info.tcpi_unacked;
}

Fd connect_to(int listener) {
  sockaddr_in address{};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  check("getsockname", ::getsockname(listener, generic, &length));

  const unsigned before = clients_waiting(listener);
  Fd client(check("socket", ::socket(AF_INET, SOCK_STREAM, 0)));
  check("connect", eintr::retry([&] { return ::connect(client.get(), generic, length); }));
  while (clients_waiting(listener) == before) {
    std::this_thread::yield();
  }
  return client;
}

}  // namespace course::testing
