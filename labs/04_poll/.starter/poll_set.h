#pragma once

#include <poll.h>

#include <cstddef>
#include <unordered_map>
#include <vector>

namespace course {

// The descriptors that a loop is watching, kept as the array that poll() takes. It does not own
// or close them. add(), modify() and remove() take constant time, and make no system call.
class PollSet {
 public:
  struct Ready {
    int fd;
    short events;  // what happened: POLLIN, POLLOUT, POLLHUP, POLLERR
  };

  // `events` is POLLIN, POLLOUT, both or 0. Call add() only for a descriptor that is not being
  // watched. Call modify() and remove() only for one that is. modify() replaces the old events.
  void add(int fd, short events);
  void modify(int fd, short events);
  void remove(int fd);

  // Sleeps until a descriptor is ready, for at most `timeout_ms` (-1 means no limit). Returns the
  // descriptors that are ready, or an empty vector if a signal interrupts the sleep. The result is
  // a copy, so the caller may call add() and remove() while it loops over the result.
  std::vector<Ready> wait(int timeout_ms);

 private:
  // You may change the private part.
  std::vector<pollfd> entries_;                    // has no unused entries
  std::unordered_map<int, std::size_t> position_;  // entries_[position_[fd]].fd == fd
};

}  // namespace course
