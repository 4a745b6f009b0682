// The contract of PollSet. In the unit tests, the poll() here stands in for the C library's.

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "labs/common/testing/watch_set_model.h"
#include "poll_set.h"

namespace course::testing {

int our_poll(pollfd*, nfds_t, int) asm("poll");
int our_poll(pollfd* entries, nfds_t count, int timeout_ms) {
  return PretendSleep::wait(timeout_ms, [&](int ms) {
    timespec limit{.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1'000'000L};
    return static_cast<int>(
        ::syscall(SYS_ppoll, entries, count, ms < 0 ? nullptr : &limit, nullptr, 0));
  });
}

int our_ppoll(pollfd*, nfds_t, const timespec*, const sigset_t*) asm("ppoll");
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
