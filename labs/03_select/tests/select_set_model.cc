// The contract of SelectSet. Each socket is named by its descriptor.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/testing/alarm.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "select_set.h"

#define SOCKET "100|127|128|700|1022|1023"

namespace course::testing {
namespace {

class SelectSetModel : public Model {
 public:
  SelectSetModel() {
    effort(40);
    part("select_set");
    on("watch_read " SOCKET, kOutside | kRepeated, 4,
       [this](const Step& s) { set_->watch_read(*reads_.insert(socket(s).server.get()).first); });
    on("watch_write " SOCKET, kOutside, 3,
       [this](const Step& s) { set_->watch_write(*writes_.insert(socket(s).server.get()).first); });
    on("watch_misfit read|write -1|1024|1025|70000", kOutside, 1, [this](const Step& s) {
      const int fd = static_cast<int>(s.number(1));
      expect_truth("fits(" + s[1] + ")", SelectSet::fits(fd), false);
      try {
        s[0] == "read" ? set_->watch_read(fd) : set_->watch_write(fd);
      } catch (const std::out_of_range&) {
        return;
      }
      broke("watch_" + s[0] + "(" + s[1] + ") did not throw std::out_of_range.");
    });
    on("client_sends " SOCKET, kOutside, 2, [this](const Step& s) { put(socket(s).client, "x"); });
    on("socket_fills " SOCKET, kOutside, 2, [this](const Step& s) { fill(socket(s).server); });
    on("client_half_closes " SOCKET, kOutside, 1,
       [this](const Step& s) { ::shutdown(socket(s).client.get(), SHUT_WR); });
    // If nothing is ready, a signal ends it. A new set follows.
    on("wait", kOutside, 3, [this](const Step&) { wait(); });
    sweep(R"(
        repeat {1|1100}
          watch_read {100|1023}
        watch_write 700
        {|socket_fills 700}
        {|watch_misfit read 1024|watch_misfit write -1}
        client_sends {100|1023}
        wait)");
  }

 private:
  SocketPair& socket(const Step& step) {
    const int fd = static_cast<int>(step.number(0));
    if (!sockets_.contains(fd)) {
      SocketPair pair = nonblocking_pair();
      pair.server = Fd(check("fcntl", ::fcntl(pair.server.get(), F_DUPFD, fd)));
      sockets_[fd] = std::move(pair);
    }
    return sockets_[fd];
  }

  [[nodiscard]] bool readable(int fd) const { return reads_.contains(fd) && shows(fd, POLLIN); }
  [[nodiscard]] bool writable(int fd) const { return writes_.contains(fd) && shows(fd, POLLOUT); }

  void wait() {
    std::set<int> asked{-1, 0, 1024, 70000};
    expect_truth("fits(0)", SelectSet::fits(0), true);
    bool any = false;
    for (const auto& [name, pair] : sockets_) {
      const int fd = pair.server.get();
      asked.insert({fd, -fd, fd + 1024, fd + 65536});
      any = any || readable(pair.server.get()) || writable(pair.server.get());
    }
    const bool was_signalled = under_alarms(!any, [this] { set_->wait(); });
    expect(any || was_signalled, "wait() returned with nothing ready, and no signal.");
    for (const int fd : asked) {
      const std::string call = "able(" + std::to_string(fd) + ")";
      expect_truth("After wait(), read" + call, set_->readable(fd), readable(fd));
      expect_truth("After wait(), writ" + call, set_->writable(fd), writable(fd));
    }
    set_ = std::make_unique<SelectSet>();
    reads_.clear();
    writes_.clear();
  }

  std::unique_ptr<SelectSet> set_ = std::make_unique<SelectSet>();
  std::map<int, SocketPair> sockets_;
  std::set<int> reads_;
  std::set<int> writes_;
};

const Registered<SelectSetModel> registered("SelectSet");

}  // namespace
}  // namespace course::testing
