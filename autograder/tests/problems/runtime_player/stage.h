#pragma once

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <iostream>
#include <memory>
#include <string_view>
#include <utility>

#include "event_loop.h"
#include "labs/common/error.h"
#include "labs/common/runtime/virtual_poller.h"

namespace course {

using Ms = std::chrono::milliseconds;
constexpr long kStep = 5;  // Every time in a situation is a multiple of this.

// The reference's loop, on a virtual clock.
struct Stage {
  [[nodiscard]] long now() const { return (clock.now() - start) / Ms(1); }

  void note(std::string_view what, std::string_view who) const {
    std::cout << what << ':' << who << ':' << now() << ' ';
  }

  // One iteration, which does not sleep.
  void turn() {
    poller->waits_without_progress = 0;
    loop.set_immediate([this] { loop.stop(); });
    loop.run();
  }

  ManualClock clock;
  Time start = clock.now();
  VirtualPoller* poller = new VirtualPoller(epoll_poller(), clock);  // owned by the loop
  EventLoop loop{std::unique_ptr<Poller>(poller), clock};
};

inline std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()));
  return {Fd(ends[0]), Fd(ends[1])};
}

}  // namespace course
