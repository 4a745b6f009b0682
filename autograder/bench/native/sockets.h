#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/stopwatch.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

inline sockaddr_in loopback(std::size_t host, std::size_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK + static_cast<std::uint32_t>(host))},
          .sin_zero = {}};
}

// Starts to connect to 127.0.0.1. `number` picks the source address: the kernel is slow to find a
// free port when thousands of connections share one. A `narrow` client can send far more at a time
// than it has room to receive.
inline course::Fd connect_to(std::size_t port, std::size_t number, bool narrow = false) {
  require(port > 0 && port <= UINT16_MAX, "--port must be from 1 to 65535");
  course::Fd socket(course::check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)));
  const auto set = [&](int level, int name, const auto& value) {
    course::check("setsockopt", ::setsockopt(socket.get(), level, name, &value, sizeof value));
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
  set(SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});  // A reset frees the port.
  if (narrow) {
    set(SOL_SOCKET, SO_RCVBUF, 131072);
  }
  const sockaddr_in from = loopback(1 + number % 64, 0);
  const sockaddr_in to = loopback(0, port);
  const int fd = socket.get();
  course::check("bind", ::bind(fd, reinterpret_cast<const sockaddr*>(&from), sizeof from));
  if (::connect(fd, reinterpret_cast<const sockaddr*>(&to), sizeof to) < 0 &&
      errno != EINPROGRESS) {
    course::throw_errno("connect");
  }
  return socket;
}

// Edge-triggered epoll, over sockets that each have a number.
class Edges {
 public:
  void add(int fd, std::size_t number) {
    epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.u64 = number}};
    course::check("epoll_ctl", ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event));
  }

  // Waits for some edges, and calls `handle` with the number of each.
  void await(auto handle) {
    require(take(patience_ms, handle), "the server has stopped answering");
  }

  // The same, but it gives up at `deadline`, to well within a millisecond.
  void await(Clock::time_point deadline, auto handle) {
    const auto left = std::max(deadline - Clock::now(), Clock::duration::zero()).count();
    const timespec limit{.tv_sec = left / 1'000'000'000, .tv_nsec = left % 1'000'000'000};
    pollfd any{.fd = epoll_.get(), .events = POLLIN, .revents = 0};
    ::ppoll(&any, 1, &limit, nullptr);
    take(0, handle);
  }

  int patience_ms = 5000;

 private:
  bool take(int timeout_ms, auto handle) {
    std::array<epoll_event, 256> events;
    const int ready = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
    if (ready < 0 && errno == EINTR) {
      return true;
    }
    const auto count = static_cast<std::size_t>(course::check("epoll_wait", ready));
    for (const epoll_event& event : std::span(events).first(count)) {
      handle(static_cast<std::size_t>(event.data.u64));
    }
    return count > 0;
  }

  course::Fd epoll_{course::check("epoll_create1", ::epoll_create1(0))};
};

}  // namespace bench
