#pragma once

#include <memory>
#include <vector>

namespace course {

// kReadable, kWritable, both or neither.
using Events = unsigned;
constexpr Events kReadable = 1;
constexpr Events kWritable = 2;

// All that the loop knows of the operating system's way of waiting. It is level-triggered, and owns
// none of the descriptors.
class Poller {
 public:
  struct Ready {
    int fd;
    Events events;
  };

  virtual ~Poller() = default;

  // As in labs 04 and 05, but `events` is never 0. They throw if the kernel refuses.
  virtual void add(int fd, Events events) = 0;
  virtual void modify(int fd, Events events) = 0;
  virtual void remove(int fd) = 0;

  // Sleeps until something is ready, for at most `timeout_ms` (-1: for ever), and returns what is,
  // in any order. Returns nothing if a signal ends the sleep. An error or a hang-up is reported as
  // both readable and writable, so that whichever call comes next meets it.
  virtual std::vector<Ready> wait(int timeout_ms) = 0;
};

std::unique_ptr<Poller> epoll_poller();
std::unique_ptr<Poller> poll_poller();

}  // namespace course
