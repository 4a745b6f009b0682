#include "epoll_set.h"

#include <array>
#include <cerrno>
#include <system_error>

namespace course {
namespace {

void change(const Fd& epoll, int operation, int fd, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = fd}};
  if (::epoll_ctl(epoll.get(), operation, fd, &event) < 0) {
    throw std::system_error(errno, std::generic_category(), "epoll_ctl");
  }
}

}  // namespace

EpollSet::EpollSet() : epoll_(::epoll_create1(0)) {}
void EpollSet::add(int fd, std::uint32_t events) { change(epoll_, EPOLL_CTL_ADD, fd, events); }
void EpollSet::modify(int fd, std::uint32_t events) { change(epoll_, EPOLL_CTL_MOD, fd, events); }
void EpollSet::remove(int fd) { change(epoll_, EPOLL_CTL_DEL, fd, 0); }

std::vector<EpollSet::Ready> EpollSet::wait(int timeout_ms) {
  std::array<epoll_event, 64> events{};
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  if (count < 0 && errno != EINTR) {
    throw std::system_error(errno, std::generic_category(), "epoll_wait");
  }
  std::vector<Ready> ready(count < 0 ? 0 : count);
  for (int i = 0; i < count; ++i) {
    ready[i] = {.fd = events[i].data.fd, .events = events[i].events};
  }
  return ready;
}

}  // namespace course
