#include "poll_set.h"

#include <doctest/doctest.h>

#include "labs/common/testing/watch_set_cases.h"

namespace course::testing {
namespace {

TEST_SUITE("poll_set_wait") {
  TEST_CASE("reports only what is ready") { reports_only_what_is_ready<PollSet>(); }
  TEST_CASE("reports a hang-up that was not asked for") { reports_a_hang_up_unasked<PollSet>(); }
  TEST_CASE("returns nothing after a signal") { returns_nothing_after_a_signal<PollSet>(); }
}

TEST_SUITE("poll_set_changes") {
  TEST_CASE("modify replaces the events") { modify_replaces_the_events<PollSet>(); }
  TEST_CASE("survives any order of changes") { survives_any_order_of_changes<PollSet>(); }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
