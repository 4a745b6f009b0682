#include "poller.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <ostream>
#include <string>

#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

std::string reported(Poller& poller) {
  std::string words;
  for (const Poller::Ready& ready : poller.wait(0)) {
    words += std::array{"no events", "readable", "writable", "both"}.at(ready.events);
  }
  return words.empty() ? "nothing" : words;
}

template <typename Body>
void on_both_pollers(Body body) {
  for (const std::string name : {"epoll", "poll"}) {
    INFO("on the ", name, " poller");
    body(*(name == "poll" ? poll_poller() : epoll_poller()));
  }
}

TEST_SUITE("pollers") {
  TEST_CASE("reports what was asked for and is ready") {
    likely("kReadable and kWritable are translated wrongly, on the way to the set or back.");
    on_both_pollers([](Poller& poller) {
      const SocketPair pair = nonblocking_pair();
      poller.add(pair.server.get(), kReadable);
      REQUIRE(reported(poller) == "nothing");
      put(pair.client, "x");
      REQUIRE(reported(poller) == "readable");
      poller.modify(pair.server.get(), kWritable);
      REQUIRE(reported(poller) == "writable");
      poller.modify(pair.server.get(), kReadable | kWritable);
      REQUIRE(reported(poller) == "both");
      fill(pair.server);
      REQUIRE(reported(poller) == "readable");
    });
  }

  TEST_CASE("reports a hang-up, which a pipe gives with no other flag, as both") {
    likely("A hang-up that comes with no other flag is not reported as both events.");
    on_both_pollers([](Poller& poller) {
      std::array<int, 2> ends{};
      check("pipe", ::pipe(ends.data()));
      const Fd reading(ends[0]);
      poller.add(reading.get(), kReadable);
      ::close(ends[1]);
      REQUIRE(reported(poller) == "both");
    });
  }

  TEST_CASE("reports an error as both") {
    likely("An error is not reported as both events.");
    on_both_pollers([](Poller& poller) {
      std::array<int, 2> ends{};
      check("pipe", ::pipe(ends.data()));
      const Fd writing(ends[1]);
      poller.add(writing.get(), kWritable);
      ::close(ends[0]);
      REQUIRE(reported(poller) == "both");
    });
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
