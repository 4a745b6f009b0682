#pragma once

#include <poll.h>

#include <vector>

namespace course {

// The descriptors that a loop is watching, kept as the array that poll() takes. It owns none of
// them. add(), modify() and remove() take constant time, and make no system call.
class PollSet {
 public:
  struct Ready {
    int fd;
    short events;  // what happened: POLLIN, POLLOUT, POLLHUP, POLLERR
  };

  // `events` is POLLIN, POLLOUT, both or 0. add() is for a descriptor that is not being watched;
  // modify(), which replaces its events, and remove() are for one that is.
  void add(int fd, short events);
  void modify(int fd, short events);
  void remove(int fd);

  // Sleeps until something is ready, for at most `timeout_ms` (-1: for ever), and returns what is.
  // Returns nothing if a signal ends the sleep. The result is a copy, so the caller may add and
  // remove while walking it.
  std::vector<Ready> wait(int timeout_ms);

 private:
  // Indexed by descriptor. A hole has a negative fd, which the kernel skips.
  std::vector<pollfd> table_;
};

}  // namespace course
