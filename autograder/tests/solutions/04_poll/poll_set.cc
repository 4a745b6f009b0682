#include "poll_set.h"

#include <cerrno>
#include <cstddef>
#include <ctime>

#include "labs/common/error.h"

namespace course {

namespace {

constexpr pollfd kHole{.fd = -1, .events = 0, .revents = 0};

}  // namespace

void PollSet::add(int fd, short events) {
  const auto index = static_cast<std::size_t>(fd);
  if (index >= table_.size()) {
    table_.resize(index + 1, kHole);
  }
  table_[index] = {.fd = fd, .events = events, .revents = 0};
}

void PollSet::modify(int fd, short events) { table_[static_cast<std::size_t>(fd)].events = events; }

void PollSet::remove(int fd) { table_[static_cast<std::size_t>(fd)] = kHole; }

std::vector<PollSet::Ready> PollSet::wait(int timeout_ms) {
  while (!table_.empty() && table_.back().fd < 0) {
    table_.pop_back();
  }
  const timespec limit{.tv_sec = timeout_ms / 1000, .tv_nsec = timeout_ms % 1000 * 1'000'000L};
  if (::ppoll(table_.data(), table_.size(), timeout_ms < 0 ? nullptr : &limit, nullptr) < 0) {
    if (errno == EINTR) {
      return {};
    }
    throw_errno("ppoll");
  }
  std::vector<Ready> ready;
  for (const pollfd& entry : table_) {
    if (entry.revents != 0) {
      ready.push_back({.fd = entry.fd, .events = entry.revents});
    }
  }
  return ready;
}

}  // namespace course
