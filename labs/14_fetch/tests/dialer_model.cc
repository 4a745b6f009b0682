// The contract of Dialer.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <deque>
#include <expected>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "dialer.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/turned_loop.h"
#include "lookups.h"

namespace course::testing {
namespace {

int open_descriptors() {
  int count = 0;
  for (int fd = 0; fd < 200; ++fd) {
    count += ::fcntl(fd, F_GETFD) >= 0 ? 1 : 0;
  }
  return count;
}

class DialerModel : public Model, TurnedLoop {
 public:
  DialerModel() {
    effort(12);
    part("dialer");
    // A host, and one of two ports.
    on("dial x|y 0|1 ...", kAnywhere | kRepeated, 5, [this](const Step& s) { dial(s); });
    on("lookup_gives x|y "
       "unknown|none|accepts|refuses|fails|refuses,accepts|fails,accepts|accepts,accepts|"
       "refuses,fails|fails,refuses|refuses,refuses,fails,fails,refuses,accepts",
       kOutside, 4, [this](const Step& s) { answer(s[0], s[1]); });
    on("lookup_gives_many x|y 2..70", kOutside, 1, [this](const Step& s) {
      std::string kinds;
      for (long i = 0; i < s.number(1); ++i) {
        kinds += i % 8 == 0 ? "refuses," : "fails,";
      }
      answer(s[0], kinds + "accepts");
    });
    on("ten_minutes_pass", kOutside, 1, [this](const Step&) {
      if (!std::exchange(has_slept_, true)) {  // At fifteen, a lookup may time out.
        sleep(600'000);
      }
    });
    sweep(R"(
        repeat 70
          dial x 0
        lookup_gives x {unknown|refuses,accepts}
        dial x 1
        ten_minutes_pass
        lookup_gives_many x 70)");
  }

 private:
  struct Dial {
    std::string label;
    std::size_t port;
    std::string wanted;
    bool done = false;
  };

  void dial(const Step& step) {
    Dial& made = dials_.emplace_back("`dial " + step[0] + " " + step[1] + "`", step.size(1));
    wanted_lookups_[step[0]] += waiting_[step[0]].empty() ? 1 : 0;
    waiting_[step[0]].push_back(&made);
    const bool was_inside = std::exchange(in_dial_, true);
    dialer_.dial(std::string(step[0]), listeners_.at(made.port).port,
                 [this, &made, &step](std::expected<Fd, Problem> socket) {
                   expect(!in_dial_, "A done was called before dial() had returned.");
                   expect(!std::exchange(made.done, true), "A done was called twice.");
                   expect_text("What " + made.label + " ends with",
                               socket ? state_of(*socket, made) : name_of(socket.error()),
                               made.wanted);
                   play_body(step);
                 });
    in_dial_ = was_inside;
  }

  std::string state_of(const Fd& socket, const Dial& dial) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (::getpeername(socket.get(), reinterpret_cast<sockaddr*>(&peer), &size) < 0) {
      return "a socket that is not connected";
    }
    if (ntohs(peer.sin_port) != listeners_.at(dial.port).port) {
      return "a connection to another port";
    }
    ++connections_;
    return (::fcntl(socket.get(), F_GETFL) & O_NONBLOCK) != 0 ? "a connection"
                                                              : "a blocking socket";
  }

  void answer(const std::string& host, const std::string& kinds) {
    const std::vector<Dial*> ending = std::exchange(waiting_[host], {});
    for (Dial* each : ending) {
      each->wanted = kinds.contains("accepts")
                         ? "a connection"
                         : (kinds == "unknown" ? "unknown_host" : "cannot_connect");
    }
    if (!ending.empty()) {
      lookups_.answer(host, kinds);
    }
    for (const Dial* each : ending) {
      await([&] {
        turn();
        return each->done ? ""
                          : each->label + " has not ended. It should have " + each->wanted + ".";
      });
    }
  }

  void verify() override {
    turn();
    turn();
    for (const auto& entry : wanted_lookups_) {
      const std::string& host = entry.first;
      const int wanted = entry.second;
      await([&] {
        return lookups_.begun(host) >= wanted
                   ? ""
                   : host + " is being dialled, and is not being looked up.";
      });
      expect_number("The number of lookups of " + host, lookups_.begun(host), wanted);
    }
    for (const Listener& each : listeners_) {
      while (each.accept()) {
        expect(--connections_ >= 0, "It made a connection that it gave to no done.");
      }
    }
  }

  void finish() override {
    while (!waiting_["x"].empty() || !waiting_["y"].empty()) {
      answer("x", "accepts");
      answer("y", "accepts");
    }
    verify();
    expect(!is_alive(), "With no dial out, it keeps the loop alive.");
    expect_number("With no dial out, the number of open descriptors", open_descriptors(),
                  descriptors_);
  }

  std::deque<Dial> dials_;
  std::map<std::string, std::vector<Dial*>> waiting_;  // for a lookup
  std::map<std::string, int> wanted_lookups_;
  int connections_ = 0;
  bool in_dial_ = false;
  bool has_slept_ = false;
  std::array<Listener, 2> listeners_;
  Lookups lookups_;
  ThreadPool pool_{loop, 3};
  Dialer dialer_{loop, pool_, [this](const std::string& host) { return lookups_.look_up(host); }};
  int descriptors_ = open_descriptors();
};

const Registered<DialerModel> registered("Dialer");

}  // namespace
}  // namespace course::testing
