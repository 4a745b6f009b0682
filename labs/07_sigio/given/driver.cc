// Arms three sockets with your arm(), sends two bytes to each, one at a time, and then shows every
// signal that came of it.

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <exception>
#include <string_view>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "signal_queue.h"

namespace course {

struct Pair {
  Fd armed;
  Fd peer;
};

// The limit is on all of this user's waiting signals, so find out how many more it takes.
void leave_room_for_two(const sigset_t& blocked) {
  constexpr timespec kNoTime{};
  rlimit limit{};
  check("getrlimit", ::getrlimit(RLIMIT_SIGPENDING, &limit));
  limit.rlim_cur = 0;
  for (int queued = 0; queued < 2;) {
    ++limit.rlim_cur;
    check("setrlimit", ::setrlimit(RLIMIT_SIGPENDING, &limit));
    queued += ::sigqueue(::getpid(), SIGRTMIN, {}) == 0 ? 1 : 0;
  }
  while (::sigtimedwait(&blocked, nullptr, &kNoTime) > 0) {
  }
}

void experiment(std::string_view kind) {
  sigset_t all;
  ::sigfillset(&all);
  ::sigdelset(&all, SIGINT);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);  // as if the server were busy
  if (kind == "full") {
    leave_room_for_two(all);
  }
  std::vector<Pair> pairs;
  while (pairs.size() < 3) {
    std::array<int, 2> ends{};
    check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()));
    pairs.emplace_back(Fd(ends[0]), Fd(ends[1]));
    arm(ends[0], kind == "plain" ? 0 : SIGRTMIN);
  }
  std::printf("A byte arrives on descriptor");
  for (int round = 0; round < 2; ++round) {
    for (const Pair& pair : pairs) {
      check("write", ::write(pair.peer.get(), ".", 1));
      std::printf(" %d", pair.armed.get());
    }
  }
  std::puts(". The signals:");
  constexpr timespec kNoTime{};
  for (siginfo_t info{}; ::sigtimedwait(&all, &info, &kNoTime) > 0;) {
    if (info.si_signo == SIGRTMIN) {
      std::printf("  SIGRTMIN, for descriptor %d\n", info.si_fd);
    } else if (info.si_signo == SIGIO) {
      std::puts("  SIGIO, which names no descriptor");
    }
  }
}

}  // namespace course

int main(int argc, char** argv) {
  const std::string_view kind = argc == 2 ? argv[1] : "";
  if (kind != "plain" && kind != "queued" && kind != "full") {
    std::fputs("usage: ./lab run 07 --driver -- plain|queued|full\n", stderr);
    return 2;
  }
  try {
    course::experiment(kind);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "driver: %s\n", error.what());
    return 1;
  }
}
