#include <doctest/doctest.h>
#include <sys/eventfd.h>

#include "epoll_set.h"

TEST_SUITE("sets_are_separate") {
  TEST_CASE("one set does not report what another watches") {
    const course::Fd ready(::eventfd(1, 0));
    course::EpollSet watching;
    course::EpollSet other;
    watching.add(ready.get(), EPOLLIN);
    REQUIRE(watching.wait(0).size() == 1);
    REQUIRE(other.wait(0).empty());
  }
}

// This must come last. It lets the grader see that a student's header has not changed REQUIRE.
#include "labs/common/testing/canary.h"
