#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/http/names.h"
#include "labs/common/http/problem.h"
#include "promise.h"
#include "thread_pool.h"

namespace course {

// Turns a host's name into a connected socket, and never blocks the loop. Destroy it when no dial
// is out, or when the loop will never run again.
class Dialer {
 public:
  // It blocks and throws as look_up() does. Only a test passes another.
  using LookUp = std::function<std::string(const std::string& host)>;
  using Done = std::move_only_function<void(std::expected<Fd, Problem>)>;

  Dialer(EventLoop& loop, ThreadPool& pool, LookUp look_up)
      : loop_(loop), pool_(pool), look_up_(std::move(look_up)) {}

  // Looks `host` up in the pool, sharing any lookup of it that is out. Then tries each address in
  // turn. Calls `done` once, and never before it has returned: with a nonblocking socket that has
  // connected, with kUnknownHost if the lookup threw, or else with kCannotConnect.
  void dial(const std::string& host, std::uint16_t port, Done done);

 private:
  class Attempt;

  Promise<std::string> addresses_of(const std::string& host);

  EventLoop& loop_;
  ThreadPool& pool_;
  LookUp look_up_;
  std::map<std::string, Promise<std::string>> lookups_;  // that are out
};

}  // namespace course
