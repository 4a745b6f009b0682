#include "echo.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <cstddef>

namespace course {

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    iovec piece{.iov_base = const_cast<char*>(bytes.data()), .iov_len = bytes.size()};
    msghdr message{};
    message.msg_iov = &piece;
    message.msg_iovlen = 1;
    if (const ssize_t sent = ::sendmsg(socket, &message, MSG_NOSIGNAL); sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void echo_until_closed(int socket) {
  constexpr std::size_t kHead = 97;
  std::array<char, 1021> space{};
  const std::array pieces{iovec{.iov_base = space.data(), .iov_len = kHead},
                          iovec{.iov_base = &space[kHead], .iov_len = space.size() - kHead}};
  for (bool open = true; open;) {
    const ssize_t got = ::readv(socket, pieces.data(), static_cast<int>(pieces.size()));
    open = got > 0 ? send_all(socket, {space.data(), static_cast<std::size_t>(got)})
                   : got < 0 && errno == EINTR;
  }
}

}  // namespace course
