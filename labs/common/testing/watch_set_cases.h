#pragma once

// What PollSet (lab 04) and EpollSet (lab 05) have in common, tested once for both.

#include <doctest/doctest.h>
#include <poll.h>

#include <array>
#include <cstddef>
#include <map>
#include <thread>

#include "labs/common/testing/interrupter.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/seed.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {

// On Linux, EPOLLIN is POLLIN, and so on.
using Events = std::map<int, unsigned>;

template <typename Set>
Events ready_now(Set& set) {
  Events events;
  for (const auto& ready : set.wait(0)) {
    const bool reported_once = events.emplace(ready.fd, ready.events).second;
    REQUIRE(reported_once);
  }
  return events;
}

template <typename Set>
void reports_only_what_is_ready() {
  likely(
      "wait() leaves out a descriptor that is ready, reports one that is not, or keeps an earlier "
      "call's results.");
  const SocketPair quiet = nonblocking_pair();
  const SocketPair busy = nonblocking_pair();
  Set set;
  set.add(quiet.server.get(), POLLIN);
  set.add(busy.server.get(), POLLIN);
  REQUIRE(ready_now(set).empty());

  put(busy.client, "hello");
  Events events = ready_now(set);
  REQUIRE(events.size() == 1);
  REQUIRE(events[busy.server.get()] == POLLIN);
  INFO("the bytes are still unread, so the descriptor is still ready");
  REQUIRE(ready_now(set).size() == 1);
}

template <typename Set>
void reports_a_hang_up_unasked() {
  likely("wait() leaves out events that were not asked for. A hang-up must be reported too.");
  SocketPair pair = nonblocking_pair();
  Set set;
  set.add(pair.server.get(), 0);
  pair.client.close();
  const bool hang_up_reported = (ready_now(set)[pair.server.get()] & POLLHUP) != 0;
  REQUIRE(hang_up_reported);
}

template <typename Set>
void returns_nothing_after_a_signal() {
  likely(
      "After EINTR, wait() throws, waits again, or returns stale events. It should return "
      "nothing.");
  const SocketPair pair = nonblocking_pair();
  Set set;
  set.add(pair.server.get(), POLLIN);
  const Interrupter interrupter;
  const std::jthread other([&] {
    interrupter.interrupt();
    put(pair.client, "wakes a wait() that went back to sleep");
  });
  REQUIRE(set.wait(-1).empty());
}

template <typename Set>
void modify_replaces_the_events() {
  likely("modify() does not replace the events, or loses the descriptor.");
  const SocketPair pair = nonblocking_pair();
  const int fd = pair.server.get();
  put(pair.client, "readable, and writable too");
  Set set;
  set.add(fd, POLLIN);
  set.modify(fd, POLLOUT);
  REQUIRE(ready_now(set)[fd] == POLLOUT);
  set.modify(fd, POLLIN | POLLOUT);
  REQUIRE(ready_now(set)[fd] == (POLLIN | POLLOUT));
  set.modify(fd, 0);
  REQUIRE(ready_now(set).empty());
}

// Every socket is readable and writable, so wait() must report exactly what is being watched.
template <typename Set>
void survives_any_order_of_changes() {
  likely(
      "After the change shown, the set watches the wrong descriptors or events. If entries move "
      "when one is removed, their positions must follow.");
  std::array<SocketPair, 6> pairs;
  for (SocketPair& pair : pairs) {
    pair = nonblocking_pair();
    put(pair.client, "x");
  }
  Set set;
  Events watched;
  Dice random(4, 1500);
  for (int change = 1; change <= 800; ++change) {
    const int fd = pairs.at(random() % pairs.size()).server.get();
    const short events = random() % 2 == 0 ? POLLIN : POLLOUT;
    doctest::String last_call = "remove";
    if (!watched.contains(fd)) {
      last_call = "add";
      set.add(fd, events);
      watched[fd] = events;
    } else if (random() % 2 == 0) {
      last_call = "modify";
      set.modify(fd, events);
      watched[fd] = events;
    } else {
      set.remove(fd);
      watched.erase(fd);
    }
    INFO("after change ", change, ", which was ", last_call, "(", fd, ")");
    const bool reports_exactly_what_is_watched = ready_now(set) == watched;
    REQUIRE(reports_exactly_what_is_watched);
  }
}

}  // namespace course::testing
