#include "epoll_set.h"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include <cerrno>
#include <set>
#include <system_error>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/watch_set_cases.h"

namespace course::testing {
namespace {

template <typename Call>
int errno_thrown_by(Call call) {
  try {
    call();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

TEST_SUITE("epoll_set_wait") {
  TEST_CASE("reports only what is ready") { reports_only_what_is_ready<EpollSet>(); }
  TEST_CASE("reports a hang-up that was not asked for") { reports_a_hang_up_unasked<EpollSet>(); }
  TEST_CASE("returns nothing after a signal") { returns_nothing_after_a_signal<EpollSet>(); }

  TEST_CASE("passes EPOLLET on and loses no edge when many are ready") {
    likely(
        "add() does not pass EPOLLET on, or wait() loses some of the events that the kernel gave "
        "it.");
    EpollSet set;
    std::vector<SocketPair> pairs(300);
    for (SocketPair& pair : pairs) {
      pair = nonblocking_pair();
      set.add(pair.server.get(), EPOLLIN | EPOLLET);
      put(pair.client, "x");
    }
    std::set<int> reported;
    for (Events events; !(events = ready_now(set)).empty();) {
      for (const auto& [fd, what] : events) {
        const bool edge_reported_once = reported.insert(fd).second;
        REQUIRE(edge_reported_once);
      }
    }
    REQUIRE(reported.size() == pairs.size());
  }
}

TEST_SUITE("epoll_set_changes") {
  TEST_CASE("passes on a flag that no lab uses") {
    likely("`events` is changed on its way to the kernel. Pass it on as it is.");
    const SocketPair pair = nonblocking_pair();
    EpollSet set;
    set.add(pair.server.get(), EPOLLOUT | EPOLLONESHOT);
    REQUIRE(set.wait(0).size() == 1);
    REQUIRE(set.wait(0).empty());
    set.modify(pair.server.get(), EPOLLIN | EPOLLOUT | EPOLLONESHOT);
    REQUIRE(set.wait(0).size() == 1);
    REQUIRE(set.wait(0).empty());
  }

  TEST_CASE("throws with the errno when the kernel refuses") {
    likely("The result of epoll_ctl() is not checked.");
    EpollSet set;
    const Fd regular_file(check("memfd_create", ::memfd_create("regular file", 0)));
    REQUIRE(errno_thrown_by([&] { set.add(regular_file.get(), EPOLLIN); }) == EPERM);
  }
  TEST_CASE("modify replaces the events") { modify_replaces_the_events<EpollSet>(); }
  TEST_CASE("survives any order of changes") { survives_any_order_of_changes<EpollSet>(); }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
