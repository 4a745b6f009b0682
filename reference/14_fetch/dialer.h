#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "coalescer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/http/names.h"
#include "labs/common/http/problem.h"
#include "thread_pool.h"

namespace course {

// Turns a host's name into a connected socket (it "dials" the host), and never blocks the loop.
// Destroy it only when no dial is in progress, or when the loop will never run again.
class Dialer {
 public:
  // A function that blocks and throws in the same way as look_up(). Only tests pass a different
  // one.
  using LookUp = std::function<std::string(const std::string& host)>;
  using Done = std::move_only_function<void(std::expected<Fd, Problem>)>;

  Dialer(EventLoop& loop, ThreadPool& pool, LookUp look_up)
      : loop_(loop),
        pool_(pool),
        look_up_(std::move(look_up)),
        names_(
            loop,
            [this](const std::string& host, Deliver deliver) { resolve(host, std::move(deliver)); },
            std::chrono::minutes(15)) {}

  // Looks `host` up in the thread pool. If a lookup of the same host is in progress, shares that
  // one. Then tries to connect to each address in turn.
  //
  // Calls `done` once, and never before dial() has returned. `done` gets a connected, nonblocking
  // socket; or kUnknownHost if the lookup threw; or kCannotConnect if no address worked.
  void dial(const std::string& host, std::uint16_t port, Done done);

 private:
  // The private part is yours to change.
  void resolve(const std::string& host, Deliver deliver);
  void try_addresses(std::vector<Address> addresses, Done done);

  EventLoop& loop_;
  ThreadPool& pool_;
  LookUp look_up_;
  // Its timeout is long and should not be reached: the resolver and each fetch have their own.
  Coalescer names_;
};

}  // namespace course
