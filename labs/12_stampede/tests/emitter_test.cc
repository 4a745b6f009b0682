#include "emitter.h"

#include <doctest/doctest.h>

#include <functional>
#include <stdexcept>
#include <string>

#include "labs/common/testing/likely.h"
#include "labs/common/testing/story.h"

namespace course::testing {
namespace {

struct Bench : Story {
  using Id = Emitter<>::Id;
  Emitter<> emitter;
};

TEST_SUITE("emitter_basics") {
  TEST_CASE_FIXTURE(Bench, "an event's own listeners are called, oldest first") {
    likely("emit() calls the wrong listeners or calls them out of order, or a count is wrong.");
    emitter.on("x", notes("a"));
    emitter.on("y", notes("other"));
    emitter.once("x", notes("once"));
    emitter.on("x", notes("b"));
    REQUIRE(emitter.listener_count("x") == 3);
    REQUIRE(emitter.emit("x") == 3);
    REQUIRE(emitter.emit("x") == 2);
    REQUIRE(emitter.emit("z") == 0);
    REQUIRE(emitter.listener_count("z") == 0);
    REQUIRE(log == "a once b a b");
  }

  TEST_CASE_FIXTURE(Story, "every listener gets the arguments") {
    likely("The arguments are moved into the first listener, so the next gets what is left.");
    Emitter<std::string, int> emitter;
    for (int i = 0; i < 2; ++i) {
      emitter.on("x",
                 [&](const std::string& word, int number) { note(word + std::to_string(number)); });
    }
    emitter.emit("x", "word", 7);
    REQUIRE(log == "word7 word7");
  }

  TEST_CASE_FIXTURE(Bench, "off() removes and destroys one listener, and an old id is harmless") {
    likely("off() keeps the listener, or takes one that its event and id do not name.");
    const Id id = emitter.once("x", [kept = on_destruction([&] { note("destroyed"); })] {});
    REQUIRE_FALSE(emitter.off("y", id));
    REQUIRE_FALSE(emitter.off("x", Id{}));
    REQUIRE(emitter.off("x", id));
    emitter.on("x", notes("newer"));
    REQUIRE_FALSE(emitter.off("x", id));
    emitter.emit("x");
    REQUIRE(log == "destroyed newer");
  }

  TEST_CASE_FIXTURE(Bench, "after an exception, the listeners not yet called are still there") {
    emitter.once("x", notes("before"));
    emitter.once("x", [] { throw std::runtime_error("oops"); });
    emitter.once("x", notes("after"));
    REQUIRE(thrown_by([&] { emitter.emit("x"); }) == "oops");
    REQUIRE(log == "before");
    REQUIRE(emitter.emit("x") == 1);
    REQUIRE(log == "before after");
  }
}

TEST_SUITE("emitter_reentry") {
  TEST_CASE_FIXTURE(Bench, "listeners added during an emit wait for the next") {
    likely(
        "emit() calls listeners that were added after it began, or keeps an iterator while they "
        "are added.");
    emitter.on("x", notes_after("adder", [&] {
                 for (int i = 0; i < 100; ++i) {
                   emitter.once("x", [] {});
                   emitter.once(std::to_string(i), [] {});
                 }
               }));
    REQUIRE(emitter.emit("x") == 1);
    REQUIRE(emitter.emit("x") == 101);
    REQUIRE(log == "adder adder");
  }

  TEST_CASE_FIXTURE(Bench,
                    "a listener removed before its turn is not called, and none is skipped") {
    likely("emit() calls a listener that has been removed, or skips one when another is removed.");
    const Id earlier = emitter.on("x", notes("a"));
    Id later{};
    emitter.on("x", notes_after("b", [&] {
                 emitter.off("x", earlier);
                 emitter.off("x", later);
               }));
    emitter.on("x", notes("c"));
    later = emitter.on("x", notes("d"));
    REQUIRE(emitter.emit("x") == 3);
    REQUIRE(log == "a b c");
  }

  TEST_CASE_FIXTURE(Bench, "the only listener removes itself, and then uses its own captures") {
    likely("A listener, or its event, is destroyed while it runs.");
    Id self{};
    self = emitter.on("x", notes_after("last", [&] { emitter.off("x", self); }));
    emitter.emit("x");
    emitter.emit("x");
    REQUIRE(log == "last");
  }

  TEST_CASE_FIXTURE(Bench, "an emit inside an emit calls each once-listener once") {
    likely("A once-listener is removed after its call, or is called from a copy of the list.");
    emitter.once("x", [&] {
      note("outer");
      if (log == "outer") {
        emitter.emit("x");
      }
    });
    emitter.once("x", notes("once"));
    emitter.on("x", notes("on"));
    emitter.emit("x");
    REQUIRE(log == "outer once on on");
  }

  TEST_CASE_FIXTURE(Bench, "an exception passes through 300 emits, each inside the last") {
    likely("emit() limits its depth, or does not put things in order when an exception passes.");
    int depth = 0;
    Id self{};
    self = emitter.on("x", [&, kept = on_destruction([&] { note("destroyed"); })] {
      if (++depth == 300) {
        emitter.off("x", self);
        throw std::runtime_error("oops");
      }
      emitter.emit("x");
    });
    emitter.once("x", notes("last"));
    REQUIRE(thrown_by([&] { emitter.emit("x"); }) == "oops");
    REQUIRE(log == "destroyed");
    REQUIRE(emitter.emit("x") == 1);
  }

  TEST_CASE_FIXTURE(Bench, "a once-listener that adds itself again is called once for each emit") {
    likely("emit() calls a listener that was added after it began.");
    std::function<void()> again = [&] {
      note("called");
      if (log.size() < 30) {
        emitter.once("x", again);
      }
    };
    emitter.once("x", again);
    emitter.emit("x");
    emitter.emit("x");
    REQUIRE(log == "called called");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
