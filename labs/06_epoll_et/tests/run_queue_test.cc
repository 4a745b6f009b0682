#include "run_queue.h"

#include <doctest/doctest.h>

#include <string>

#include "labs/common/testing/likely.h"

namespace course::testing {
namespace {

std::string take_all(RunQueue& queue) {
  std::string text;
  for (const int fd : queue.take_all()) {
    text += (text.empty() ? "" : " ") + std::to_string(fd);
  }
  return text;
}

TEST_SUITE("run_queue") {
  TEST_CASE("keeps the order of first arrival and no duplicates") {
    likely("A descriptor is queued twice, or the order of arrival is lost.");
    RunQueue queue;
    REQUIRE(queue.empty());
    for (const int fd : {9, 5, 9, 12000, 5}) {
      queue.push(fd);
    }
    REQUIRE_FALSE(queue.empty());
    REQUIRE(take_all(queue) == "9 5 12000");
    REQUIRE(queue.empty());
  }

  TEST_CASE("a descriptor that was taken can be queued again") {
    likely("take_all() does not forget that those descriptors were queued.");
    RunQueue queue;
    queue.push(7);
    REQUIRE(take_all(queue) == "7");
    REQUIRE(take_all(queue) == "");
    queue.push(7);
    REQUIRE(take_all(queue) == "7");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
