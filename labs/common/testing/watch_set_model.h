#pragma once

// The contract that PollSet (lab 04) and EpollSet (lab 05) share. The kernel says what is ready.

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {

// Each wait goes through this, so that a long one takes no time.
struct PretendSleep {
  // `call` makes the real wait, with the timeout that it is given.
  template <typename Call>
  static int wait(int timeout_ms, Call call) {
    if (!active) {
      return call(timeout_ms);
    }
    expect(!slept, "wait() went back to sleep, after its timeout or a signal.");
    if (std::exchange(fails, false)) {
      errno = ENOMEM;
      return -1;
    }
    const int count = call(0);
    if (count != 0 || timeout_ms == 0) {
      return count;
    }
    slept = timeout_ms < 0 ? -1 : timeout_ms;
    errno = EINTR;
    return timeout_ms < 0 || interrupts ? -1 : 0;
  }

  static inline bool active = false;
  static inline bool interrupts = false;
  static inline bool fails = false;
  static inline std::optional<int> slept;  // what it would have
};

template <typename Set>
class WatchSetModel : public Model {
 public:
  ~WatchSetModel() override {
    sockets_.clear();
    crowd_.clear();
    if (input_) {
      ::dup2(input_.get(), 0);
    }
  }

 protected:
  static constexpr std::uint32_t kEdge = 1U << 31;  // EPOLLET. The other flags are as for poll().

  WatchSetModel(const char* changes, const char* waits, bool may_report_some)
      : may_report_some_(may_report_some) {
    effort(60);
    part(changes);
    // add(), or modify() if it is being watched
    on("watch a|b|c|d|e in|out|both|none", kOutside, 5, [this](const Step& s) { watch(s, 0); });
    on("remove a|b|c|d|e", kOutside, 3, [this](const Step& s) { remove(socket(s)); });
    on("remove_and_replace_socket a|b|c|d|e", kOutside, 1, [this](const Step& s) {
      remove(socket(s));
      sockets_.erase(s[0]);
    });
    on("client_sends a|b|c|d|e", kOutside, 3, [this](const Step& s) {
      if (put(socket(s).client, "x") > 0) {
        touch(s, POLLIN);
      }
    });
    on("add_ready_sockets 1..700", kOutside, 1, [this](const Step& s) { add_crowd(s.size(0)); });
    on("remove_ready_sockets 1..700 oldest|newest", kOutside, 1, [this](const Step& s) {
      for (std::size_t left = s.size(0); left > 0 && !crowd_.empty(); --left) {
        const auto one = s[1] == "oldest" ? crowd_.begin() : crowd_.end() - 1;
        set_.remove(one->get());
        watched_.erase(one->get());
        crowd_.erase(one);
      }
    });
    on("look", kOutside, 5, [this](const Step&) { wait(0, false, false); });  // wait(0)
    on("modify_ready_sockets in|out|none", kOutside, 1, [this](const Step& s) {
      const std::uint32_t events = s[0] == "out" ? POLLOUT : (s[0] == "in" ? POLLIN : 0);
      for (const Fd& each : crowd_) {
        set_.modify(each.get(), events);
        watched_[each.get()].events = events;
      }
    });
    on("socket_a_is_descriptor_0", kFirst, 1, [this](const Step&) {
      if (sockets_.empty() && !input_) {
        input_ = Fd(::dup(0));
        ::close(0);
        sockets_["a"] = nonblocking_pair();
      }
    });
    // A crowd comes and goes, around two that stay.
    sweep(R"(
        socket_a_is_descriptor_0
        watch a in
        add_ready_sockets {70|700}
        watch b out
        {look|modify_ready_sockets in}
        remove_ready_sockets {60|690|700} {oldest|newest}
        watch a out
        watch b none
        look
        remove a
        add_ready_sockets 70
        watch b both
        look)");
    part(waits);
    on("wait_with_no_timeout", kOutside, 2, [this](const Step&) { wait(-1, true); });
    on("wait 0..100000", kOutside, 4, [this](const Step& s) { wait(s.number(0), false); });
    on("wait_until_a_signal 1..100000", kOutside, 1,
       [this](const Step& s) { wait(s.number(0), true); });
    on("wait_fails_with_enomem", kOutside, 1, [this](const Step&) { fail_to_wait(); });
    on("read_all a|b|c|d|e", kOutside, 2, [this](const Step& s) { take(socket(s).server); });
    on("socket_fills a|b|c|d|e", kOutside, 1, [this](const Step& s) { fill(socket(s).server); });
    on("client_half_closes a|b|c|d|e", kOutside, 1, [this](const Step& s) {
      ::shutdown(socket(s).client.get(), SHUT_WR);
      touch(s, 0);
    });
    on("client_closes a|b|c|d|e", kOutside, 1, [this](const Step& s) {
      socket(s).client.close();
      touch(s, 0);
    });
    on("wait_for_weeks", kOutside, 1, [this](const Step&) { wait(INT_MAX, false); });
    // What follows a busy moment.
    sweep(R"(
        add_ready_sockets {64|256|700}
        watch a in
        look
        {wait_fails_with_enomem|client_closes a}
        modify_ready_sockets in
        {wait 50|wait_until_a_signal 50|wait_for_weeks}
        client_sends a
        wait_with_no_timeout)");
  }

  void watch(const Step& step, std::uint32_t more) {
    const int fd = socket(step).server.get();
    const std::uint32_t events = more | (step[1] == "in" || step[1] == "both" ? POLLIN : 0) |
                                 (step[1] == "out" || step[1] == "both" ? POLLOUT : 0);
    // Setting the same events again may be left out, and then makes no new edge.
    const bool same = watched_.contains(fd) && watched_[fd].events == events;
    watched_.contains(fd) ? set_.modify(fd, events) : set_.add(fd, events);
    watched_[fd] = {.name = step[0],
                    .events = events,
                    .has_edge = !same || watched_[fd].has_edge,
                    .may_have_edge = true};
  }

  Set set_;

 private:
  struct Watched {
    std::string name;
    std::uint32_t events = 0;
    bool has_edge = true;
    bool may_have_edge = true;
  };

  SocketPair& socket(const Step& step) {
    if (!sockets_.contains(step[0])) {
      sockets_[step[0]] = nonblocking_pair();
    }
    return sockets_[step[0]];
  }

  void touch(const Step& step, std::uint32_t sure_for) {
    if (const auto found = watched_.find(socket(step).server.get()); found != watched_.end()) {
      found->second.may_have_edge = true;
      found->second.has_edge |= (found->second.events & sure_for) != 0;
    }
  }

  void remove(const SocketPair& pair) {
    if (watched_.erase(pair.server.get()) > 0) {
      set_.remove(pair.server.get());
    }
  }

  void add_crowd(std::size_t count) {
    for (; count > 0 && crowd_.size() < 700; --count) {
      const int fd = crowd_.emplace_back(check("dup", ::dup(idle_.server.get()))).get();
      set_.add(fd, POLLOUT);
      watched_[fd] = {.name = "one of the ready sockets", .events = POLLOUT};
    }
  }

  static std::string names_of(std::uint32_t events) {
    std::string names;
    for (const auto& [flag, name] :
         {std::pair{POLLIN, "IN"}, {POLLOUT, "OUT"}, {POLLERR, "ERR"}, {POLLHUP, "HUP"}}) {
      names += (events & flag) != 0 ? (names.empty() ? "" : "|") + std::string(name) : "";
    }
    return names;
  }

  static std::uint32_t happened(int fd, std::uint32_t events) {
    pollfd entry{.fd = fd, .events = static_cast<short>(events & ~kEdge), .revents = 0};
    ::poll(&entry, 1, 0);
    return entry.revents;
  }

  void fail_to_wait() {
    PretendSleep::slept.reset();
    PretendSleep::active = PretendSleep::fails = true;
    try {
      set_.wait(0);
      // With nothing watched, it need not have asked.
      expect(PretendSleep::fails, "The kernel refused a wait, and wait() did not throw.");
    } catch (const std::system_error& error) {
      expect_number("The errno that wait() throws", error.code().value(), ENOMEM);
    }
    PretendSleep::active = PretendSleep::fails = false;
  }

  void wait(long timeout_ms, bool interrupts, bool judges_the_sleep = true) {
    std::map<int, std::uint32_t> ready;
    std::map<int, std::uint32_t> owed;
    for (auto& [fd, each] : watched_) {
      const bool level = (each.events & kEdge) == 0;
      if (const std::uint32_t events = happened(fd, each.events)) {
        if (level || each.may_have_edge) {
          ready[fd] = events;
        }
        if (level || each.has_edge) {
          owed[fd] = events;
        }
      }
      each.has_edge = false;
    }
    // The kernel takes turns among many, so every one has had its turn after this many calls.
    const bool is_quiet = ready.empty();
    for (std::size_t calls = may_report_some_ ? ready.size() + 1 : 1; calls > 0; --calls) {
      PretendSleep::interrupts = interrupts;
      PretendSleep::slept.reset();
      PretendSleep::active = true;
      const auto reported = set_.wait(static_cast<int>(timeout_ms));
      PretendSleep::active = false;
      std::map<int, int> times;
      for (const auto& each : reported) {
        expect(watched_.contains(each.fd),
               "wait() reported a descriptor that is not being watched.");
        Watched& watched = watched_[each.fd];
        expect(++times[each.fd] == 1, "wait() reported one descriptor twice.");
        const std::uint32_t wanted = ready.contains(each.fd) ? ready[each.fd] : 0;
        if (wanted == 0 || static_cast<std::uint32_t>(each.events) != wanted) {
          const std::string found = names_of(each.events);
          expect_text("What wait() reports for " + watched.name, found.empty() ? "no event" : found,
                      names_of(wanted));
        }
        owed.erase(each.fd);
        if ((watched.events & kEdge) != 0) {
          watched.may_have_edge = false;
          ready.erase(each.fd);
        }
      }
      if (owed.empty() || reported.empty()) {
        break;
      }
    }
    for (const auto& [fd, events] : owed) {
      expect_text("What wait() reports for " + watched_[fd].name, "", names_of(events));
    }
    if (is_quiet && judges_the_sleep && !watched_.empty()) {
      expect_number("The timeout that wait(" + std::to_string(timeout_ms) + ") gives the kernel",
                    PretendSleep::slept.value_or(0), timeout_ms);
    }
  }

  bool may_report_some_;
  Fd input_;  // what descriptor 0 was
  std::map<std::string, SocketPair> sockets_;
  SocketPair idle_ = nonblocking_pair();
  std::vector<Fd> crowd_;
  std::map<int, Watched> watched_;
};

}  // namespace course::testing
