#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "benchmarks/native/rounds.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

// One nonblocking connection to an echo server on 127.0.0.1, with one message in flight at most.
// It throws if the server closes, or sends any byte but the next one owed.
class EchoClient {
 public:
  // Starts to connect. `number` picks the source address: the kernel is slow to find a free port
  // when thousands of connections share one.
  EchoClient(std::uint16_t port, std::size_t number)
      : socket_(course::check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0))) {
    set(IPPROTO_TCP, TCP_NODELAY, 1);
    set(IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
    set(SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});  // A reset frees the port.
    const sockaddr_in from = address(INADDR_LOOPBACK + 1 + number % 64, 0);
    const sockaddr_in to = address(INADDR_LOOPBACK, port);
    course::check("bind", ::bind(fd(), reinterpret_cast<const sockaddr*>(&from), sizeof from));
    if (::connect(fd(), reinterpret_cast<const sockaddr*>(&to), sizeof to) < 0 &&
        errno != EINPROGRESS) {
      course::throw_errno("connect");
    }
  }

  [[nodiscard]] int fd() const { return socket_.get(); }

  // `message` must last until it has come back.
  void start(std::string_view message) {
    unsent_ = owed_ = message;
    send();
  }

  // Does all that the socket allows, so edge triggering is enough. True if that ends the echo.
  bool advance() {
    send();
    std::array<char, 65536> chunk;
    do {
      const ssize_t got = ::recv(fd(), chunk.data(), chunk.size(), 0);
      if (got < 0 && errno == EAGAIN) {
        return false;
      }
      require(course::check("recv", got) > 0, "the server closed a connection");
      const std::string_view bytes(chunk.data(), static_cast<std::size_t>(got));
      require(owed_.starts_with(bytes), "the server sent bytes that it did not owe");
      owed_.remove_prefix(bytes.size());
    } while (!owed_.empty());
    return true;
  }

 private:
  static sockaddr_in address(std::uint32_t host, std::uint16_t port) {
    return {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(host)}, .sin_zero = {}};
  }

  void set(int level, int name, const auto& value) {
    course::check("setsockopt", ::setsockopt(fd(), level, name, &value, sizeof value));
  }

  void send() {
    while (!unsent_.empty()) {
      const ssize_t sent = ::send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno == EAGAIN) {
        return;
      }
      unsent_.remove_prefix(static_cast<std::size_t>(course::check("send", sent)));
    }
  }

  course::Fd socket_;
  std::string_view unsent_;
  std::string_view owed_;
};

}  // namespace bench
