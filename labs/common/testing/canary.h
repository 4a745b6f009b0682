#pragma once

// Every test file ends by including this. A test file also includes the headers under test, which
// could redefine the assertions, so the grader runs these cases to see that they still fail.

#include <doctest/doctest.h>

TEST_SUITE("canary" * doctest::skip()) {
  TEST_CASE("REQUIRE") { REQUIRE(false); }
  TEST_CASE("REQUIRE_FALSE") { REQUIRE_FALSE(true); }
}
