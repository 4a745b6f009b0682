// An edge-triggered epoll instance that watches one descriptor, and prints what each wait reports.
#pragma once

#include "labs/common/claims/claim.h"

class Edges {
 public:
  Edges(int fd, std::uint32_t events) { claim::watch(epoll_, fd, events | EPOLLET); }

  // With a timeout of 0, "-> 0" means that a server would now go to sleep.
  void wait(int timeout = 0) const {
    std::array<epoll_event, 16> events{};
    const int count = ::epoll_wait(epoll_, events.data(), events.size(), timeout);
    const auto flag = [&](std::uint32_t bit, const char* name) {
      return (events[0].events & bit) != 0 ? name : "";
    };
    std::printf("  epoll_wait -> %d%s%s%s\n", count, flag(EPOLLIN, " EPOLLIN"),
                flag(EPOLLOUT, " EPOLLOUT"), flag(EPOLLRDHUP, " EPOLLRDHUP"));
  }

 private:
  int epoll_ = claim::need("epoll_create1", ::epoll_create1(0));
};
