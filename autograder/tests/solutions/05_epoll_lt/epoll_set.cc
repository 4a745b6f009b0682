#include "epoll_set.h"

#include <array>
#include <cerrno>
#include <cstddef>
#include <span>

#include "labs/common/error.h"

namespace course {

namespace {

constexpr int kBatch = 7;

}  // namespace

EpollSet::EpollSet() : epoll_(check("epoll_create1", ::epoll_create1(EPOLL_CLOEXEC))) {}

void EpollSet::add(int fd, std::uint32_t events) {
  control(EPOLL_CTL_ADD, {.fd = fd, .events = events});
}

void EpollSet::modify(int fd, std::uint32_t events) {
  control(EPOLL_CTL_MOD, {.fd = fd, .events = events});
}

void EpollSet::remove(int fd) { control(EPOLL_CTL_DEL, {.fd = fd, .events = 0}); }

std::vector<EpollSet::Ready> EpollSet::wait(int timeout_ms) {
  std::array<epoll_event, kBatch> batch{};
  const int count = ::epoll_pwait(epoll_.get(), batch.data(), kBatch, timeout_ms, nullptr);
  if (count < 0 && errno == EINTR) {
    return {};
  }
  check("epoll_pwait", count);
  std::vector<Ready> ready;
  for (const epoll_event& event : std::span(batch).first(static_cast<std::size_t>(count))) {
    ready.push_back({.fd = static_cast<int>(event.data.u64 >> 32U), .events = event.events});
  }
  return ready;
}

// The descriptor travels in the upper half of the data field.
void EpollSet::control(int operation, Ready watch) {
  epoll_event event{.events = watch.events,
                    .data = {.u64 = static_cast<std::uint64_t>(watch.fd) << 32U}};
  check("epoll_ctl", ::epoll_ctl(epoll_.get(), operation, watch.fd, &event));
}

}  // namespace course
