// Helps this lab's claims to call select.
#pragma once

#include <sys/select.h>

#include "labs/common/claims/claim.h"

inline void add_to(fd_set& set, int fd) {
  if (fd < 0 || fd >= FD_SETSIZE) {
    std::abort();  // FD_SET would write outside the set.
  }
  FD_SET(fd, &set);  // NOLINT(clang-analyzer-security.ArrayBound): it misses the test above
}

// The timeout is zero, so these never sleep. A result of 0 means that select would have slept.

inline int select_for_reading(int fd) {
  fd_set set{};
  add_to(set, fd);
  timeval zero{};
  return ::select(fd + 1, &set, nullptr, nullptr, &zero);
}

inline int select_for_writing(int fd) {
  fd_set set{};
  add_to(set, fd);
  timeval zero{};
  return ::select(fd + 1, nullptr, &set, nullptr, &zero);
}
