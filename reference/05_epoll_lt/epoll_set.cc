#include "epoll_set.h"

#include <array>
#include <cerrno>
#include <cstddef>
#include <span>

#include "labs/common/error.h"

namespace course {

// SOLUTION
namespace {

void control(const Fd& epoll, int operation, int fd, std::uint32_t events) {
  // The kernel does not say which descriptor an event is for. It hands back `data`.
  epoll_event event{.events = events, .data = {.fd = fd}};
  check("epoll_ctl", ::epoll_ctl(epoll.get(), operation, fd, &event));
}

}  // namespace

// END SOLUTION
EpollSet::EpollSet() {
  // SOLUTION task 1
  epoll_ = Fd(check("epoll_create1", ::epoll_create1(EPOLL_CLOEXEC)));
  // END SOLUTION
}

void EpollSet::add(int fd, std::uint32_t events) {
  // SOLUTION task 1
  control(epoll_, EPOLL_CTL_ADD, fd, events);
  // END SOLUTION
}

void EpollSet::modify(int fd, std::uint32_t events) {
  // SOLUTION task 1
  control(epoll_, EPOLL_CTL_MOD, fd, events);
  // END SOLUTION
}

void EpollSet::remove(int fd) {
  // SOLUTION task 1
  control(epoll_, EPOLL_CTL_DEL, fd, 0);
  // END SOLUTION
}

std::vector<EpollSet::Ready> EpollSet::wait(int timeout_ms) {
  // SOLUTION task 2
  // Nothing is handed in but room for the answer. What does not fit stays on the ready list.
  std::array<epoll_event, 256> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  if (count < 0) {
    if (errno != EINTR) {
      throw_errno("epoll_wait");
    }
    return {};
  }
  // The answer holds the ready descriptors and no others.
  std::vector<Ready> ready;
  ready.reserve(static_cast<std::size_t>(count));
  for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count))) {
    ready.push_back({.fd = event.data.fd, .events = event.events});
  }
  return ready;
  // END SOLUTION
}

}  // namespace course
