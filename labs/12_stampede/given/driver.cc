// Tells the status flag and your Coalescer the same stories:  ./lab run 12 --driver -- flag

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "coalescer.h"
#include "emitter.h"
#include "event_loop.h"
#include "labs/12_stampede/given/status_flag.h"

namespace course {

// A database that answers only when it is told to, and callers that remember what they heard.
struct Stage {
  EventLoop loop;
  std::vector<std::pair<std::string, Deliver>> queries;
  std::size_t answered = 0;
  std::vector<std::string> heard;

  Loader loader() {
    return [this](const std::string& key, Deliver deliver) {
      queries.emplace_back(key, std::move(deliver));
    };
  }

  Waiter caller(const std::string& name, Callback afterwards = [] {}) {
    heard.push_back(name + " is never answered");
    return [this, name, line = heard.size() - 1,
            then = std::move(afterwards)](const Answer& answer) mutable {
      heard[line] = name + " gets " + (answer ? *answer : "an error");
      then();
    };
  }

  // Answers every query so far, and those that the answers lead to.
  void answer_all() {
    while (answered < queries.size()) {
      const std::string key = queries[answered].first;
      const Deliver deliver = queries[answered++].second;
      loop.next_tick([&] {
        deliver(key == "bad" ? std::unexpected(std::make_exception_ptr(std::runtime_error("no")))
                             : Answer("the value of " + key));
        loop.stop();
      });
      try {
        loop.run();
      } catch (const std::exception& error) {
        heard.push_back(std::string("(run() throws: ") + error.what() + ")");
      }
    }
  }
};

template <typename Make>
void tell_stories(Make make) {
  const auto tell = [&](const char* title, auto story) {
    Stage stage;
    auto source = make(stage);
    story(stage, source);
    stage.answer_all();
    std::printf("%s\n", title);
    for (const std::string& line : stage.heard) {
      std::printf("  %s\n", line.c_str());
    }
    std::printf("  queries: %zu\n", stage.queries.size());
  };
  tell("1. A and B ask for x.", [](Stage& stage, auto& source) {
    source.get("x", stage.caller("A"));
    source.get("x", stage.caller("B"));
  });
  tell("2. A asks for x, and B for y.", [](Stage& stage, auto& source) {
    source.get("x", stage.caller("A"));
    source.get("y", stage.caller("B"));
  });
  tell("3. A's query fails. Afterwards B asks for x.", [](Stage& stage, auto& source) {
    source.get("bad", stage.caller("A"));
    stage.answer_all();
    source.get("x", stage.caller("B"));
  });
  tell("4. A, on hearing, asks again as B.", [](Stage& stage, auto& source) {
    source.get("x", stage.caller("A", [&] { source.get("x", stage.caller("B")); }));
  });
  tell("5. A and B ask, and A throws on hearing. Afterwards C asks.",
       [](Stage& stage, auto& source) {
         source.get("x", stage.caller("A", [] { throw std::runtime_error("A's bug"); }));
         source.get("x", stage.caller("B"));
         stage.answer_all();
         source.get("x", stage.caller("C"));
       });
}

}  // namespace course

int main(int argc, char** argv) {
  using namespace course;
  const std::string_view which = argc == 2 ? argv[1] : "";
  if (which == "flag") {
    tell_stories([](Stage& stage) { return StatusFlag(stage.loader()); });
  } else if (which == "coalescer") {
    tell_stories(
        [](Stage& stage) { return Coalescer(stage.loop, stage.loader(), std::chrono::hours(1)); });
  } else {
    std::fputs("usage: ./lab run 12 --driver -- flag|coalescer\n", stderr);
    return 2;
  }
}
