// The contract of EpollSet. In the unit tests, the epoll_wait() here stands in for the C library's.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>

#include "epoll_set.h"
#include "labs/common/testing/watch_set_model.h"

namespace course::testing {

int our_wait(int, epoll_event*, int, int) asm("epoll_wait");
int our_wait(int epoll, epoll_event* events, int room, int timeout_ms) {
  return PretendSleep::wait(timeout_ms, [&](int ms) {
    return static_cast<int>(::syscall(SYS_epoll_pwait, epoll, events, room, ms, nullptr, 0));
  });
}

int our_pwait(int, epoll_event*, int, int, const sigset_t*) asm("epoll_pwait");
int our_pwait(int epoll, epoll_event* events, int room, int timeout_ms, const sigset_t* /*mask*/) {
  return our_wait(epoll, events, room, timeout_ms);
}

namespace {

class EpollSetModel : public WatchSetModel<EpollSet> {
 public:
  EpollSetModel() : WatchSetModel("epoll_set_changes", "epoll_set_wait", true) {
    on("watch_edges a|b|c|d|e in|out|both", kOutside, 2,
       [this](const Step& s) { watch(s, EPOLLET); });
    part("epoll_set_changes");
    on("on_a_closed_descriptor add|modify|remove", kOutside, 1,
       [this](const Step& s) { refuse(s[0]); });
  }

 private:
  void refuse(const std::string& call) {
    SocketPair pair = nonblocking_pair();
    // No later socket has this number, in case the set remembers it.
    Fd socket(check("fcntl", ::fcntl(pair.server.get(), F_DUPFD, ++last_closed_)));
    const int fd = socket.get();
    if (call != "add") {
      set_.add(fd, EPOLLIN);
    }
    pair.server.close();
    socket.close();
    try {
      call == "add" ? set_.add(fd, EPOLLIN)
                    : (call == "modify" ? set_.modify(fd, 0) : set_.remove(fd));
    } catch (const std::system_error& error) {
      return expect_number("The errno that " + call + "() throws", error.code().value(), EBADF);
    }
    broke("The kernel refused " + call + "(), which did not throw.");
  }

  int last_closed_ = 900;
};

const Registered<EpollSetModel> registered("EpollSet");

}  // namespace
}  // namespace course::testing
