#include "select_set.h"

#include <cerrno>
#include <cstddef>
#include <stdexcept>

#include "labs/common/error.h"

namespace course {

namespace {

std::size_t bit(int fd) {
  if (!SelectSet::fits(fd)) {
    throw std::out_of_range("the descriptor does not fit in an fd_set");
  }
  return static_cast<std::size_t>(fd);
}

}  // namespace

bool SelectSet::fits(int fd) { return fd >= 0 && fd < FD_SETSIZE; }

void SelectSet::watch_read(int fd) { reads_.set(bit(fd)); }

void SelectSet::watch_write(int fd) { writes_.set(bit(fd)); }

void SelectSet::wait() {
  fd_set reads{};
  fd_set writes{};
  int end = 0;
  for (int fd = 0; fits(fd); ++fd) {
    if (reads_[bit(fd)]) {
      FD_SET(fd, &reads);
      end = fd + 1;
    }
    if (writes_[bit(fd)]) {
      FD_SET(fd, &writes);
      end = fd + 1;
    }
  }
  fd_set* const asked_writes = writes_.any() ? &writes : nullptr;
  reads_.reset();
  writes_.reset();
  if (::pselect(end, &reads, asked_writes, nullptr, nullptr, nullptr) < 0) {
    if (errno == EINTR) {
      return;
    }
    throw_errno("pselect");
  }
  for (int fd = 0; fd < end; ++fd) {
    reads_[bit(fd)] = FD_ISSET(fd, &reads);
    writes_[bit(fd)] = FD_ISSET(fd, &writes);
  }
}

bool SelectSet::readable(int fd) const { return fits(fd) && reads_[bit(fd)]; }

bool SelectSet::writable(int fd) const { return fits(fd) && writes_[bit(fd)]; }

}  // namespace course
