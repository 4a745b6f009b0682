#pragma once

#include <memory>
#include <vector>

#include "labs/common/grading/calm.h"
#include "poller.h"

namespace course::testing {

// It wakes the loop only when the workers have done all that they can.
class CalmPoller final : public Poller {
 public:
  void add(int fd, Events events) override { real_->add(fd, events); }
  void modify(int fd, Events events) override { real_->modify(fd, events); }
  void remove(int fd) override { real_->remove(fd); }

  std::vector<Ready> wait(int timeout_ms) override {
    std::vector<Ready> ready = real_->wait(timeout_ms);
    if (!ready.empty()) {
      calm_.let_others_rest();
    }
    return ready;
  }

 private:
  std::unique_ptr<Poller> real_ = epoll_poller();
  grading::Calm calm_;
};

}  // namespace course::testing
