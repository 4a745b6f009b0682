// Helps the small programs that `./lab quiz` runs to show that an answer is true.
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace claim {

// Prints a call with its result, and passes the result on: "recv -> -1 EAGAIN".
inline long show(const char* call, long result) {
  const int error = errno;
  if (result < 0) {
    std::printf("%s -> -1 %s\n", call, ::strerrorname_np(error));
  } else {
    std::printf("%s -> %ld\n", call, result);
  }
  return result;
}

// For a call that only sets the experiment up. If it fails, this machine cannot show the claim.
template <typename Result>
Result need(const char* call, Result result) {
  if (result < 0) {
    std::fprintf(stderr, "%s failed: %s.\n", call, std::strerror(errno));
    std::exit(77);
  }
  return result;
}

// A blocking socket that listens on a free port of 127.0.0.1.
inline int listener(int backlog = 16) {
  const int fd = need("socket", ::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  need("bind", ::bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof address));
  need("listen", ::listen(fd, backlog));
  return fd;
}

inline sockaddr_in address_of(int fd) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  need("getsockname", ::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size));
  return address;
}

// A client that has connected, and has not been accepted yet.
inline int connect_to(int listener) {
  const int fd = need("socket", ::socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address = address_of(listener);
  need("connect", ::connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  return fd;
}

// Both ends of one TCP connection.
struct Connection {
  int client;
  int server;
};

inline Connection connection() {
  const int listening = listener();
  const int client = connect_to(listening);
  const int server = need("accept", ::accept(listening, nullptr, nullptr));
  ::close(listening);
  return {.client = client, .server = server};
}

// A connection without TCP. What one end writes has reached the other when the write returns.
inline Connection socket_pair() {
  std::array<int, 2> ends{};
  need("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()));
  return {.client = ends[0], .server = ends[1]};
}

// Adds a descriptor to an epoll instance. Its events will have its number in data.fd.
inline void watch(int epoll, int fd, std::uint32_t events) {
  epoll_event wanted{.events = events, .data = {.fd = fd}};
  need("epoll_ctl", ::epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &wanted));
}

// Sleeps until one of these events, or an error or a hang-up, has reached the descriptor.
inline void wait_for(int fd, short events) {
  pollfd entry{.fd = fd, .events = events, .revents = 0};
  need("poll", ::poll(&entry, 1, -1));
}

// Closes a socket so that its peer gets a reset.
inline void reset(int fd) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  need("setsockopt", ::setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
  ::close(fd);
}

}  // namespace claim
