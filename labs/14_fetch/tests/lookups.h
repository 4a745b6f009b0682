#pragma once

// For the models of Dialer and Network: ports to dial, and lookups that end when they are told to.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/http/names.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {

// A port of 127.0.0.1 that takes connections. Closing one of those resets it, unless it is ended
// first, so that none is left in TIME_WAIT.
struct Listener {
  Listener() {
    const int on = 1;
    const linger reset{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    Address address = addresses_in("127.0.0.1", 0).at(0);
    check("bind", ::bind(socket.get(), address.get(), address.size));
    check("listen", ::listen(socket.get(), SOMAXCONN));
    auto* bound = reinterpret_cast<sockaddr_in*>(&address.storage);
    check("getsockname",
          ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(bound), &address.size));
    port = ntohs(bound->sin_port);
  }

  [[nodiscard]] Fd accept() const {
    return Fd(::accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK));
  }

  Fd socket{check("socket", ::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0))};
  std::uint16_t port = 0;
};

// The socket at the other end of a connection that has both its ends in this process.
class FarEnd {
 public:
  FarEnd() = default;
  explicit FarEnd(const Fd& near) {
    const int port = peer_port(near.get());
    for (int fd = 0; fd < 200 && fd_ < 0; ++fd) {
      if (own_port(fd) == port && peer_port(fd) == own_port(near.get())) {
        fd_ = fd;
        inode_ = inode_of(fd);
      }
    }
  }

  [[nodiscard]] bool is_open() const { return fd_ >= 0 && inode_of(fd_) == inode_; }

 private:
  static ino_t inode_of(int fd) {
    struct stat found{};
    return ::fstat(fd, &found) == 0 ? found.st_ino : 0;
  }

  int fd_ = -1;
  ino_t inode_ = 0;
};

class Lookups {
 public:
  // For a Dialer. A name that begins with "gone" fails at once.
  std::string look_up(const std::string& host) {
    expect(std::this_thread::get_id() != loops_, "A name was looked up on the loop's thread.");
    if (host.starts_with("gone")) {
      throw std::runtime_error("unknown");
    }
    std::unique_lock lock(mutex_);
    ++begun_[host];
    changed_.wait(lock, [&] { return over_ || !answers_[host].empty(); });
    const std::string answer = over_ ? "unknown" : answers_[host].front();
    if (!over_) {
      answers_[host].pop_front();
    }
    return answer == "unknown" ? throw std::runtime_error(answer) : addresses_for(answer);
  }

  int begun(const std::string& host) {
    const std::scoped_lock lock(mutex_);
    return begun_[host];
  }

  // `kinds` is "unknown", or a list such as "refuses,fails,accepts".
  void answer(const std::string& host, const std::string& kinds) {
    const std::scoped_lock lock(mutex_);
    answers_[host].push_back(kinds);
    changed_.notify_all();
  }

  void end_all() {
    const std::scoped_lock lock(mutex_);
    over_ = true;
    changed_.notify_all();
  }

 private:
  // connect() to loopback's broadcast address fails at once.
  static std::string addresses_for(const std::string& kinds) {
    std::string addresses;
    for (std::size_t at = 0; at < kinds.size();
         at = std::min(kinds.find(',', at), kinds.size()) + 1) {
      addresses +=
          kinds[at] == 'a'
              ? "127.0.0.1 "
              : (kinds[at] == 'r' ? "127.0.1.2 " : (kinds[at] == 'f' ? "127.255.255.255 " : ""));
    }
    return addresses;
  }

  std::thread::id loops_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, int> begun_;
  std::map<std::string, std::deque<std::string>> answers_;
  bool over_ = false;
};

}  // namespace course::testing
