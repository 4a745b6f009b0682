#include "poller.h"

#include "epoll_set.h"
#include "poll_set.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// On Linux, poll and epoll use the same values for these flags, so one translation serves both.
static_assert(POLLIN == +EPOLLIN && POLLOUT == +EPOLLOUT && POLLERR == +EPOLLERR &&
              POLLHUP == +EPOLLHUP);

// Converts the loop's events to the POLL flags that ask the kernel for them.
short to_kernel(Events events) {
  todo(1);
}

// Converts the POLL flags that the kernel reported to the loop's events.
Events from_kernel(unsigned flags) {
  todo(1);
}

// `Set` is your EpollSet or your PollSet.
template <typename Set>
class SetPoller final : public Poller {
 public:
  void add(int fd, Events events) override { set_.add(fd, to_kernel(events)); }
  void modify(int fd, Events events) override { set_.modify(fd, to_kernel(events)); }
  void remove(int fd) override { set_.remove(fd); }

  std::vector<Ready> wait(int timeout_ms) override {
    const auto reported = set_.wait(timeout_ms);
    std::vector<Ready> ready;
    ready.reserve(reported.size());
    for (const auto& each : reported) {
      ready.push_back({.fd = each.fd, .events = from_kernel(each.events)});
    }
    return ready;
  }

 private:
  Set set_;
};

std::unique_ptr<Poller> epoll_poller() { return std::make_unique<SetPoller<EpollSet>>(); }
std::unique_ptr<Poller> poll_poller() { return std::make_unique<SetPoller<PollSet>>(); }

}  // namespace course
