#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <vector>

#include "labs/common/fd.h"

namespace course {

// The descriptors that a loop is watching, kept in the kernel by an epoll instance. It owns the
// instance but none of them. When the kernel refuses a call, a method throws std::system_error with
// that errno. Lab 06 uses this class unchanged.
class EpollSet {
 public:
  struct Ready {
    int fd;
    std::uint32_t events;  // what happened: EPOLLIN, EPOLLOUT, EPOLLHUP, EPOLLERR
  };

  EpollSet();

  // `events` goes to the kernel as it is. add() is for a descriptor that is not being watched;
  // modify(), which replaces its events, and remove() are for one that is.
  void add(int fd, std::uint32_t events);
  void modify(int fd, std::uint32_t events);
  void remove(int fd);

  // Sleeps until something is ready, for at most `timeout_ms` (-1: for ever), and returns what is.
  // If very many are ready it may return some; later calls return the others. Returns nothing if a
  // signal ends the sleep. Its cost does not depend on how many descriptors are watched.
  std::vector<Ready> wait(int timeout_ms);

 private:
  // The private part is yours to change.
  Fd epoll_;
};

}  // namespace course
