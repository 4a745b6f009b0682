#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"

namespace bench {

// The least that an echo server needs for a client, when its loop only reports readiness.
class BareEcho {
 public:
  enum class Next : std::uint8_t { kRead, kWrite, kClose };

  [[nodiscard]] bool owes() const { return owed_ != nullptr; }

  // The socket is ready for what it last asked for. Says what to wait for now.
  Next step(int fd) {
    static std::array<char, 65536> shared;
    std::string_view bytes;
    if (owed_) {
      bytes = *owed_;
    } else if (const ssize_t got = ::recv(fd, shared.data(), shared.size(), 0); got > 0) {
      bytes = {shared.data(), static_cast<std::size_t>(got)};
    } else {
      return got < 0 && errno == EAGAIN ? Next::kRead : Next::kClose;
    }
    const ssize_t sent = ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) {
      return Next::kClose;
    }
    bytes.remove_prefix(sent < 0 ? 0 : static_cast<std::size_t>(sent));
    owed_ = bytes.empty() ? nullptr : std::make_unique<std::string>(bytes);
    return owed_ ? Next::kWrite : Next::kRead;
  }

 private:
  std::unique_ptr<std::string> owed_;
};

inline course::Fd nonblocking_listener(std::uint16_t port) {
  course::Fd listener = course::listen_on_loopback(port);
  course::check("fcntl", ::fcntl(listener.get(), F_SETFL, O_NONBLOCK));
  return listener;
}

inline int accept_from(int listener) {
  return ::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK);
}

}  // namespace bench
