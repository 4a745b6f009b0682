#include "epoll_set.h"

#include <array>
#include <cerrno>
#include <cstddef>
#include <span>

#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

EpollSet::EpollSet() {
  todo(1);
}

void EpollSet::add(int fd, std::uint32_t events) {
  todo(1);
}

void EpollSet::modify(int fd, std::uint32_t events) {
  todo(1);
}

void EpollSet::remove(int fd) {
  todo(1);
}

std::vector<EpollSet::Ready> EpollSet::wait(int timeout_ms) {
  todo(2);
}

}  // namespace course
