#include "connection.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <string_view>

namespace course {

namespace {

constexpr std::size_t kReadBytes = 701;
constexpr std::size_t kSendBytes = 12007;

msghdr message_of(iovec& piece) {
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  return message;
}

}  // namespace

std::size_t Connection::receive() {
  if (!wants_read()) {
    return 0;
  }
  std::array<char, kReadBytes> space{};
  iovec piece{.iov_base = space.data(), .iov_len = space.size()};
  msghdr message = message_of(piece);
  const ssize_t got = ::recvmsg(fd(), &message, 0);
  if (got < 0) {
    note_error(errno);
    return 0;
  }
  if (got == 0) {
    phase_ = Phase::kDraining;
  }
  const auto count = static_cast<std::size_t>(got);
  owed_.append({space.data(), count});
  return count;
}

std::size_t Connection::flush() {
  std::size_t total = 0;
  while (wants_write()) {
    const std::string_view slice = owed_.bytes().substr(0, kSendBytes);
    iovec piece{.iov_base = const_cast<char*>(slice.data()), .iov_len = slice.size()};
    const msghdr message = message_of(piece);
    const ssize_t sent = ::sendmsg(fd(), &message, MSG_NOSIGNAL);
    if (sent < 0) {
      note_error(errno);
      break;
    }
    owed_.consume(static_cast<std::size_t>(sent));
    total += static_cast<std::size_t>(sent);
  }
  return total;
}

bool Connection::wants_read() const { return phase_ == Phase::kOpen && owed_.size() < kHighWater; }

bool Connection::wants_write() const { return !owed_.empty(); }

bool Connection::finished() const { return phase_ != Phase::kOpen && owed_.empty(); }

void Connection::note_error(int error) {
  if (error != EAGAIN) {
    phase_ = Phase::kBroken;
    owed_.consume(owed_.size());
  }
}

}  // namespace course
