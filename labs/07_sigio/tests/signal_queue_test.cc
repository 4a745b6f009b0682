#include "signal_queue.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <string>
#include <system_error>
#include <thread>

#include "labs/common/error.h"
#include "labs/common/testing/interrupter.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/threads.h"

namespace course::testing {
namespace {

// Not SIGRTMIN itself, so that code which ignores its argument is found out.
int chosen() { return SIGRTMIN + 3; }

// Leaves the process as it found it, for when all the cases run in one.
class Tidy {
 public:
  Tidy() {
    ::sigprocmask(SIG_SETMASK, nullptr, &mask_);
    ::getrlimit(RLIMIT_SIGPENDING, &limit_);
  }
  Tidy(const Tidy&) = delete;
  Tidy& operator=(const Tidy&) = delete;
  ~Tidy() {
    block();
    while (next_signal().si_signo != 0) {
    }
    ::setrlimit(RLIMIT_SIGPENDING, &limit_);
    ::sigprocmask(SIG_SETMASK, &mask_, nullptr);
  }

  static void block() {
    const sigset_t set = ours();
    ::sigprocmask(SIG_BLOCK, &set, nullptr);
  }

  // All zeros if none is waiting.
  static siginfo_t next_signal() {
    const sigset_t set = ours();
    const timespec no_time{};
    siginfo_t info{};
    ::sigtimedwait(&set, &info, &no_time);
    return info;
  }

  void leave_no_room_for_signals() const {
    const rlimit none{.rlim_cur = 0, .rlim_max = limit_.rlim_max};
    check("setrlimit", ::setrlimit(RLIMIT_SIGPENDING, &none));
  }

 private:
  static sigset_t ours() {
    sigset_t set;
    ::sigemptyset(&set);
    for (const int signal : {SIGIO, SIGRTMIN, chosen()}) {
      ::sigaddset(&set, signal);
    }
    return set;
  }

  sigset_t mask_{};
  rlimit limit_{};
};

struct Unarmed : Tidy {
  Unarmed() { block(); }
  SocketPair pair = nonblocking_pair();
  int fd = pair.server.get();
};

TEST_SUITE("arming") {
  TEST_CASE_FIXTURE(Unarmed, "with 0, data raises plain SIGIO") {
    likely("arming_incomplete",
           "The socket has no owner for its signals, or lacks the flag that turns them on.");
    arm(fd, 0);
    put(pair.client, "x");
    const bool got_sigio = next_signal().si_signo == SIGIO;
    REQUIRE(got_sigio);
  }

  TEST_CASE_FIXTURE(Unarmed, "with a real-time signal, data raises that, and it names the socket") {
    likely("wrong_signal",
           "The socket does not raise the signal that arm() was given. F_SETSIG chooses it.");
    arm(fd, chosen());
    put(pair.client, "x");
    const siginfo_t info = next_signal();
    REQUIRE(info.si_signo == chosen());
    REQUIRE(info.si_fd == fd);
  }

  TEST_CASE_FIXTURE(Unarmed, "keeps the socket's other flags") {
    likely("flags_replaced",
           "The socket's other flags are lost. F_SETFL replaces them all, so read them first.");
    arm(fd, chosen());
    const bool still_nonblocking = (::fcntl(fd, F_GETFL) & O_NONBLOCK) != 0;
    REQUIRE(still_nonblocking);
  }

  TEST_CASE_FIXTURE(Unarmed, "does not make a blocking socket nonblocking") {
    likely("flags_not_kept",
           "arm() sets a flag that the socket did not have. Read the flags first, and add only "
           "O_ASYNC.");
    const SocketPair blocking = blocking_pair();
    arm(blocking.server.get(), chosen());
    const bool still_blocking = (::fcntl(blocking.server.get(), F_GETFL) & O_NONBLOCK) == 0;
    REQUIRE(still_blocking);
  }

  TEST_CASE_FIXTURE(Unarmed, "throws when the kernel refuses") {
    likely("errors_ignored", "The result of an fcntl() is ignored. Pass each through check().");
    REQUIRE_THROWS_AS(arm(-1, chosen()), std::system_error);
  }
}

struct Armed : Tidy {
  Armed() {
    arm(a.server.get(), chosen());
    arm(b.server.get(), chosen());
  }

  // As "a b a", with "overflowed" last if it has.
  [[nodiscard]] std::string told(const SignalQueue::Batch& batch) const {
    std::string text;
    for (const int fd : batch.fds) {
      text += fd == a.server.get() ? " a" : fd == b.server.get() ? " b" : " " + std::to_string(fd);
    }
    text += batch.overflowed ? " overflowed" : "";
    return text.empty() ? text : text.substr(1);
  }

  SignalQueue queue{chosen()};
  SocketPair a = nonblocking_pair();
  SocketPair b = nonblocking_pair();
};

std::string blocked() {
  sigset_t mask;
  ::sigprocmask(SIG_SETMASK, nullptr, &mask);
  const auto named = [&](int signal, const char* name) {
    return std::string(::sigismember(&mask, signal) == 1 ? name : "");
  };
  return named(SIGUSR2, "SIGUSR2 ") + named(SIGTERM, "SIGTERM ") + named(SIGIO, "SIGIO ") +
         named(chosen(), "the given one");
}

TEST_SUITE("signal_queue") {
  TEST_CASE_FIXTURE(Tidy, "blocks its signal and SIGIO, and changes no other") {
    likely("wrong_mask",
           "The mask lacks one of the two signals, has lost SIGUSR2, or has gained SIGTERM.");
    sigset_t earlier;
    ::sigemptyset(&earlier);
    ::sigaddset(&earlier, SIGUSR2);
    ::sigprocmask(SIG_BLOCK, &earlier, nullptr);
    const SignalQueue queue(chosen());
    REQUIRE(blocked() == "SIGUSR2 SIGIO the given one");
  }

  TEST_CASE_FIXTURE(Armed, "returns at once when it may not sleep") {
    likely("zero_timeout",
           "wait(false) sleeps, or takes EAGAIN for an error. A timeout of zero and a null pointer "
           "are opposites.");
    REQUIRE(told(queue.wait(false)) == "");
  }

  TEST_CASE_FIXTURE(Armed, "takes every signal that is waiting, in order, and each only once") {
    likely("one_signal_per_wait",
           "wait() leaves signals behind, or sleeps again after the first. One call takes only one "
           "signal.");
    for (const bool may_sleep : {false, true}) {
      put(b.client, "1");
      put(a.client, "2");
      put(b.client, "3");
      REQUIRE(told(queue.wait(may_sleep)) == "b a b");
      REQUIRE(told(queue.wait(false)) == "");
    }
  }

  TEST_CASE_FIXTURE(Armed, "sleeps until there is a signal") {
    likely("first_wait_timeout", "wait(true) does not sleep. Its first call needs no timeout.");
    const std::jthread client([this, sleeper = ::gettid()] {
      spin_until([sleeper] { return asleep(sleeper); }, "wait() to go to sleep");
      put(a.client, "x");
    });
    REQUIRE(told(queue.wait(true)) == "a");
  }

  TEST_CASE_FIXTURE(Armed, "reports SIGIO as an overflow, and not as a descriptor") {
    likely("overflow_signal",
           "SIGIO is taken for a descriptor's signal, or the signals that did fit are lost. "
           "SIGIO's si_fd means nothing.");
    put(a.client, "x");
    leave_no_room_for_signals();
    put(b.client, "x");
    REQUIRE(told(queue.wait(true)) == "a overflowed");
    REQUIRE(told(queue.wait(false)) == "");
  }

  TEST_CASE_FIXTURE(Armed, "returns nothing when another signal ends the sleep") {
    likely("eintr_is_an_error",
           "EINTR is treated as an error, or the wait is made again. Return an empty batch: the "
           "caller goes round again.");
    const Interrupter interrupter;
    const std::jthread other([&] { interrupter.interrupt(); });
    REQUIRE(told(queue.wait(true)) == "");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
