#pragma once

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <map>
#include <sstream>
#include <string>

#include "labs/common/eintr.h"
#include "timers.h"

namespace course {

// The commands of one client of the alarm clock. Each is a line, and is answered with "ok".
//
//   after MS NAME     sends the line NAME, once
//   every MS NAME     sends it again and again
//   cancel NAME       stops that alarm. Setting a new alarm with its name also stops it.
class Alarms {
 public:
  Alarms(int client, Timers& timers) : client_(client), timers_(timers) {}

  // Reads once, which blocks unless the client is readable, and obeys each whole line. Returns
  // false if the client has left, or has sent a line of over 1,000 bytes.
  bool read_commands() {
    std::array<char, 4096> chunk;
    const ssize_t got =
        eintr::retry([&] { return ::recv(client_, chunk.data(), chunk.size(), 0); });
    if (got <= 0) {
      return false;
    }
    unread_.append(chunk.data(), static_cast<std::size_t>(got));
    for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
      say(obey(unread_.substr(0, end)) ? "ok" : "say: after MS NAME, every MS NAME or cancel NAME");
      unread_.erase(0, end + 1);
    }
    return unread_.size() <= 1000;
  }

 private:
  bool obey(const std::string& line) {
    std::istringstream words(line);
    std::string verb;
    std::string name;
    int ms = 0;
    words >> verb;
    if (verb == "after" || verb == "every") {
      words >> ms;
    } else if (verb != "cancel") {
      return false;
    }
    if (!(words >> name)) {
      return false;
    }
    if (const auto old = named_.extract(name)) {
      timers_.cancel(old.mapped());
    }
    const auto ring = [this, name] { say(name); };
    if (verb == "after") {
      named_[name] = timers_.after(std::chrono::milliseconds(ms), ring);
    } else if (verb == "every") {
      named_[name] = timers_.every(std::chrono::milliseconds(ms), ring);
    }
    return true;
  }

  // If the client has gone, the next read says so.
  void say(std::string line) const {
    const auto send_rest = [&] { return ::send(client_, line.data(), line.size(), MSG_NOSIGNAL); };
    for (line += '\n'; !line.empty();) {
      const ssize_t sent = eintr::retry(send_rest);
      if (sent < 0) {
        return;
      }
      line.erase(0, static_cast<std::size_t>(sent));
    }
  }

  int client_;
  Timers& timers_;
  std::string unread_;
  std::map<std::string, Timers::Id> named_;
};

}  // namespace course
