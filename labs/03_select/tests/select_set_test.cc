#include "select_set.h"

#include <doctest/doctest.h>

#include <stdexcept>
#include <thread>

#include "labs/common/testing/interrupter.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

TEST_SUITE("select_set") {
  TEST_CASE("1023 fits and 1024 does not") {
    likely("A descriptor outside 0 to 1023 is let into a set, or one inside is refused.");
    REQUIRE(SelectSet::fits(0));
    REQUIRE(SelectSet::fits(1023));
    REQUIRE_FALSE(SelectSet::fits(1024));
    REQUIRE_FALSE(SelectSet::fits(-1));
    SelectSet set;
    REQUIRE_THROWS_AS(set.watch_read(1024), std::out_of_range);
    REQUIRE_THROWS_AS(set.watch_write(1024), std::out_of_range);
  }

  TEST_CASE("reports what is readable even if it is the highest descriptor") {
    likely(
        "select() is not given the highest descriptor plus one, or readable() looks in the wrong "
        "set or outside it.");
    const SocketPair quiet = nonblocking_pair();
    const SocketPair busy = nonblocking_pair();
    put(busy.client, "hello");
    SelectSet set;
    set.watch_read(busy.server.get());
    set.watch_read(quiet.server.get());
    set.wait();
    REQUIRE(set.readable(busy.server.get()));
    REQUIRE_FALSE(set.readable(quiet.server.get()));
    REQUIRE_FALSE(set.writable(busy.server.get()));
    REQUIRE_FALSE(set.readable(1024 + busy.server.get()));
  }

  TEST_CASE("reports what is writable even if it is the highest descriptor") {
    likely(
        "The highest descriptor leaves out those watched for writing, or writable() looks in the "
        "wrong set.");
    const SocketPair full = nonblocking_pair();
    const SocketPair roomy = nonblocking_pair();
    fill(full.server);
    SelectSet set;
    set.watch_write(roomy.server.get());
    set.watch_write(full.server.get());
    set.wait();
    REQUIRE(set.writable(roomy.server.get()));
    REQUIRE_FALSE(set.writable(full.server.get()));
    REQUIRE_FALSE(set.readable(1024 + roomy.server.get()));
  }

  TEST_CASE("nothing is ready after a signal") {
    likely(
        "After EINTR, wait() throws, waits again, or leaves the sets as they were. It should "
        "report nothing.");
    const SocketPair pair = nonblocking_pair();
    SelectSet set;
    set.watch_read(pair.server.get());
    const Interrupter interrupter;
    const std::jthread other([&] {
      interrupter.interrupt();
      put(pair.client, "wakes a wait() that went back to sleep");
    });
    set.wait();
    REQUIRE_FALSE(set.readable(pair.server.get()));
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
