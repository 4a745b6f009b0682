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

int first_room = 0;  // that this set gave a wait

int our_wait(int, epoll_event*, int, int) asm("epoll_wait");
int our_wait(int epoll, epoll_event* events, int room, int timeout_ms) {
  if (PretendSleep::active) {
    first_room = first_room == 0 ? room : first_room;
    if (room > first_room && room >= 1000) {
      broke("wait()'s array has grown from " + std::to_string(first_room) + " entries to " +
            std::to_string(room) + ". It should have a fixed size, of a few hundred at most.");
    }
  }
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
    first_room = 0;
    on("watch_edges a|b|c|d|e in|out|both", kOutside, 2,
       [this](const Step& s) { watch(s, EPOLLET); });
    sweep(R"(
        add_ready_sockets 700
        watch_edges a in
        client_sends a
        look
        look
        look
        look
        {|remove a|remove_and_replace_socket a}
        watch a in
        look
        look)");
    part("epoll_set_changes");
    on("on_a_closed_descriptor add|modify|remove", kOutside, 1,
       [this](const Step& s) { refuse(s[0]); });
  }

 private:
  void refuse(const std::string& call) {
    SocketPair pair = nonblocking_pair();
    // No other step's socket has this number, in case the set remembers it.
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
      expect_number("The errno that " + call + "() throws", error.code().value(), EBADF);
      if (call == "add") {  // It was never watched, so its number is as good as any other.
        socket = Fd(check("fcntl", ::fcntl(pair.client.get(), F_DUPFD, fd)));
        set_.add(socket.get(), EPOLLIN);
        set_.remove(socket.get());
      }
      return;
    }
    broke("The kernel refused " + call + "(), which did not throw.");
  }

  int last_closed_ = 900;
};

const Registered<EpollSetModel> registered("EpollSet");

}  // namespace
}  // namespace course::testing
