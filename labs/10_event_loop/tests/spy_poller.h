#pragma once

#include <fcntl.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "labs/common/testing/model.h"
#include "poller.h"

namespace course::testing {

// The poller of event_loop_model.cc. It never sleeps, and tells the model of each wait.
struct Spy final : Poller {
  Spy(std::unique_ptr<Poller> real, std::function<void(int)> on_wait)
      : on_wait(std::move(on_wait)), real(std::move(real)) {}

  void add(int fd, Events events) override { real->add(checked(fd, events), events); }
  void modify(int fd, Events events) override { real->modify(checked(fd, events), events); }
  void remove(int fd) override { real->remove(checked(fd, kReadable)); }

  // A real wait may report only some. Here all come, highest first.
  std::vector<Ready> wait(int timeout_ms) override {
    on_wait(timeout_ms);
    std::map<int, Events, std::greater<>> all;
    for (std::size_t before = SIZE_MAX; before != all.size();) {
      before = all.size();
      for (const Ready& each : real->wait(0)) {
        all[each.fd] = each.events;
      }
    }
    std::vector<Ready> ready;
    ready.reserve(all.size());
    for (const auto& [fd, events] : all) {
      ready.push_back({.fd = fd, .events = events});
    }
    return ready;
  }

  static int checked(int fd, Events events) {
    expect(events != 0, "The poller was given no events.");
    expect(::fcntl(fd, F_GETFD) >= 0, "The poller was told of a descriptor that is closed.");
    return fd;
  }

  std::function<void(int)> on_wait;
  std::unique_ptr<Poller> real;
};

}  // namespace course::testing
