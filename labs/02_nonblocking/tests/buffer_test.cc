#include "buffer.h"

#include <doctest/doctest.h>

#include <cstddef>
#include <string>
#include <utility>

#include "labs/common/grading/heap.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/seed.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

TEST_SUITE("buffer") {
  TEST_CASE("is first in first out") {
    likely("wrong_view",
           "bytes() does not start at the first byte not yet consumed. If it gives garbage, it is "
           "a view of a temporary: substr() of a std::string makes a copy, which is gone when "
           "bytes() returns.");
    Buffer buffer;
    REQUIRE(buffer.empty());
    buffer.append("hello ");
    buffer.append("world");
    REQUIRE(std::string(buffer.bytes()) == "hello world");
    buffer.consume(2);
    REQUIRE(std::string(buffer.bytes()) == "llo world");
    buffer.consume(9);
    REQUIRE(buffer.empty());
    buffer.append("again");
    REQUIRE(std::string(buffer.bytes()) == "again");
  }

  TEST_CASE("holds bytes of every value through any mix of calls") {
    likely(
        "The bytes are treated as a C string, or Buffer loses its place when it gives space back.");
    Buffer buffer;
    std::string expected;
    Dice random(2, 2000);
    for (int round = 1; round <= 1500; ++round) {
      const std::string added = pattern(random() % 3000);
      buffer.append(added);
      expected += added;
      const std::size_t dropped = random() % (expected.size() + 1);
      buffer.consume(dropped);
      expected.erase(0, dropped);
      INFO("round ", round, ": append of ", added.size(), " bytes, then consume(", dropped, ")");
      REQUIRE(buffer.size() == expected.size());
      const bool holds_the_right_bytes = buffer.bytes() == expected;
      REQUIRE(holds_the_right_bytes);
    }
  }

  TEST_CASE("reuses or frees consumed space even if it is never quite empty") {
    likely("Consumed space is given back only when the buffer is empty, or never.");
    const std::string chunk = pattern(16384);
    const long before = bytes_in_use();
    Buffer buffer;
    buffer.append("x");
    for (int round = 0; round < 1024; ++round) {
      buffer.append(chunk);
      buffer.consume(chunk.size());
    }
    INFO("16 MiB has passed through the buffer, and it holds one byte");
    REQUIRE(buffer.size() == 1);
    const long one_mib_more = before + 1048576;
    REQUIRE(bytes_in_use() < one_mib_more);
  }

  TEST_CASE("reuses or frees consumed space whatever it holds") {
    likely("Consumed space is not given back when much is held, or when little is consumed.");
    using Sizes = std::pair<std::size_t, std::size_t>;
    for (const auto& [held, piece] : {Sizes{0, 100},
                                      {100, 60},
                                      {5000, 1000},
                                      {70'000, 4000},
                                      {300'000, 30'000},
                                      {1'100'000, 200'000}}) {
      const std::string backlog = pattern(held);
      const std::string chunk = pattern(piece);
      const std::size_t allowed = 16 * (held + piece) + 1048576;
      const long before = bytes_in_use();
      Buffer buffer;
      buffer.append(backlog);
      for (std::size_t passed = 0; passed < 2 * allowed; passed += piece) {
        buffer.append(chunk);
        buffer.consume(piece);
      }
      const std::size_t size = buffer.size();
      REQUIRE(size == held);
      INFO("it holds ", size, " bytes, and ", 2 * allowed, " have passed through it");
      const long grown = bytes_in_use() - before;
      REQUIRE(grown < static_cast<long>(allowed));
    }
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
