#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <vector>

#include "labs/common/fd.h"

namespace course {

// The set of descriptors that a loop is watching. The kernel keeps the set, in an epoll instance.
// An EpollSet owns that instance, but it does not own the watched descriptors. If a system call
// fails, the method throws std::system_error with that errno. Lab 06 uses this class unchanged.
class EpollSet {
 public:
  struct Ready {
    int fd;
    std::uint32_t events;  // what happened: EPOLLIN, EPOLLOUT, EPOLLHUP, EPOLLERR
  };

  EpollSet();

  // add() starts to watch a descriptor that is not watched yet. For a descriptor that is watched,
  // modify() replaces its events, and remove() stops watching it. `events` is passed to the kernel
  // unchanged.
  void add(int fd, std::uint32_t events);
  void modify(int fd, std::uint32_t events);
  void remove(int fd);

  // Sleeps until a descriptor is ready, for at most `timeout_ms` (-1 means no limit), and returns
  // the ready descriptors. If very many are ready, it may return only some of them, and later calls
  // return the others. Returns an empty vector if a signal interrupts the sleep. Its cost does not
  // depend on how many descriptors are watched.
  std::vector<Ready> wait(int timeout_ms);

 private:
  // The private part is yours to change.
  Fd epoll_;
};

}  // namespace course
