// The contract of PollSet. The linker sends your calls of poll() here first.

#include <poll.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "labs/common/testing/watch_set_model.h"
#include "poll_set.h"

namespace course::testing {

int real_poll(pollfd*, nfds_t, int) asm("__real_poll");
int our_poll(pollfd*, nfds_t, int) asm("__wrap_poll");
int our_poll(pollfd* entries, nfds_t count, int timeout_ms) {
  return PretendSleep::wait(timeout_ms, [&](int ms) { return real_poll(entries, count, ms); });
}

int our_ppoll(pollfd*, nfds_t, const timespec*, const sigset_t*) asm("__wrap_ppoll");
int our_ppoll(pollfd* entries, nfds_t count, const timespec* limit, const sigset_t* /*mask*/) {
  if (limit != nullptr &&
      (limit->tv_sec < 0 || limit->tv_nsec < 0 || limit->tv_nsec > 999'999'999)) {
    errno = EINVAL;
    return -1;
  }
  const long ms = limit != nullptr ? limit->tv_sec * 1000 + limit->tv_nsec / 1'000'000 : -1;
  return our_poll(entries, count, static_cast<int>(ms));
}

namespace {

struct PollSetModel : WatchSetModel<PollSet> {
  PollSetModel() : WatchSetModel("poll_set_changes", "poll_set_wait", false) {}
};

const Registered<PollSetModel> registered("PollSet");

}  // namespace
}  // namespace course::testing
