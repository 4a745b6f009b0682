#pragma once

#include <memory>
#include <vector>

namespace course {

// kReadable, kWritable, both or neither.
using Events = unsigned;
constexpr Events kReadable = 1;
constexpr Events kWritable = 2;

// The interface through which the loop waits for descriptors. It hides which system call does the
// waiting. A Poller is level-triggered, and does not own the descriptors.
class Poller {
 public:
  struct Ready {
    int fd;
    Events events;
  };

  virtual ~Poller() = default;

  // These work as in labs 04 and 05, but `events` is never 0. They throw if the kernel refuses.
  virtual void add(int fd, Events events) = 0;
  virtual void modify(int fd, Events events) = 0;
  virtual void remove(int fd) = 0;

  // Sleeps until a descriptor is ready, for at most `timeout_ms` (-1 means no limit). Returns the
  // ready descriptors, in any order. Returns an empty vector if a signal interrupts the sleep. An
  // error or a hang-up is reported as both readable and writable, so that the caller's next read or
  // write discovers it.
  virtual std::vector<Ready> wait(int timeout_ms) = 0;
};

std::unique_ptr<Poller> epoll_poller();
std::unique_ptr<Poller> poll_poller();

}  // namespace course
