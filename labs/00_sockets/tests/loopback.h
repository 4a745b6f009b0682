#pragma once

// The server's side of the tests. These are real TCP connections, within one process.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/threads.h"

namespace course::testing {

inline constexpr const char* kLocalhost = "127.0.0.1";
// Under WSL2's mirrored networking, a closed port of 127.0.0.1 hangs where it should refuse.
inline constexpr const char* kOtherHost = "127.0.0.2";

// A port that is the test's own. It refuses connections unless it is `listening`.
struct Port {
  Port(const char* at, bool listening) : host(at) {
    // A number whose two bytes are equal would hide a missing htons().
    while (number == htons(number)) {
      socket = Fd(check("socket", ::socket(AF_INET, SOCK_STREAM, 0)));
      sockaddr_in any_port{};
      any_port.sin_family = AF_INET;
      any_port.sin_addr.s_addr = ::inet_addr(at);
      check("bind", ::bind(socket.get(), reinterpret_cast<sockaddr*>(&any_port), sizeof any_port));
      number = static_cast<std::uint16_t>(own_port(socket.get()));
    }
    if (listening) {
      check("listen", ::listen(socket.get(), SOMAXCONN));
    }
  }

  [[nodiscard]] std::string name() const { return host + ':' + std::to_string(number); }

  [[nodiscard]] Fd accept() const {
    return Fd(check("accept", ::accept(socket.get(), nullptr, nullptr)));
  }

  std::string host;
  std::uint16_t number = 0;
  Fd socket;
};

inline std::string name_of(const sockaddr_in& address) {
  std::string host(INET_ADDRSTRLEN, '\0');
  host = ::inet_ntop(AF_INET, &address.sin_addr, host.data(), INET_ADDRSTRLEN);
  return host + ':' + std::to_string(ntohs(address.sin_port));
}

// Both ends of a connection. The code under test is given `client`.
struct Connection {
  Port port{kLocalhost, true};
  Fd client = connect_to(port.socket.get());
  Fd server = port.accept();
};

inline bool is_open(int fd) { return ::fcntl(fd, F_GETFD) >= 0; }

inline int open_descriptors() {
  int count = 0;
  for (int fd = 0; fd < 256; ++fd) {
    count += is_open(fd) ? 1 : 0;
  }
  return count;
}

// Sleeps until the kernel has one of these poll() flags to report, or an error.
inline void wait_for(int fd, short flags) {
  pollfd entry{.fd = fd, .events = flags, .revents = 0};
  check("poll", ::poll(&entry, 1, -1));
}

// Sends a few bytes, and returns once the client could read them all.
inline void deliver(const Fd& server, int client, std::string_view bytes) {
  const std::size_t total = unread(client) + put(server, bytes);
  spin_until([&] { return unread(client) >= total; }, "its own bytes to arrive");
}

// Returns once the reset has reached the client.
inline void reset(Fd& server, int client) {
  const linger no_time{.l_onoff = 1, .l_linger = 0};
  check("setsockopt", ::setsockopt(server.get(), SOL_SOCKET, SO_LINGER, &no_time, sizeof no_time));
  server.close();
  wait_for(client, 0);
}

// The few bytes that the client sent before it half-closed.
inline std::string request_at(const Fd& server) {
  wait_for(server.get(), POLLRDHUP);
  return take(server);
}

}  // namespace course::testing
