// Plays generated situations on the reference's classes, on a virtual clock. Each line of the input
// is a situation, which test_runtime.py writes. Each line of the output says what happened, in
// words of the form WHAT:WHO:WHEN.

#include <algorithm>
#include <chrono>
#include <deque>
#include <exception>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

#include "cache.h"
#include "gateway_play.h"
#include "pool_play.h"
#include "stage.h"

namespace course {
namespace {

// For each timer: NAME DELAY TAKES RUNS CANCELS ARMS ITS_DELAY. A "-" is no timer.
void play_timers(std::istream& words) {
  Stage stage;
  std::map<std::string, Handle> handles;
  stage.poller->on_wait = [&](int timeout) { stage.note("poll", std::to_string(timeout)); };
  std::string name, cancels, arms;
  for (long delay = 0, takes = 0, runs = 0, later = 0;
       words >> name >> delay >> takes >> runs >> cancels >> arms >> later;) {
    auto callback = [=, &stage, &handles] mutable {
      stage.note("fired", name);
      stage.clock.advance(Ms(takes));
      if (arms != "-") {
        stage.loop.set_timeout(Ms(later), [&stage, arms] { stage.note("fired", arms); });
      }
      stage.loop.clear(handles[cancels]);
      if (--runs == 0) {
        stage.loop.clear(handles[name]);
      }
    };
    handles[name] = runs > 1 ? stage.loop.set_interval(Ms(delay), callback)
                             : stage.loop.set_timeout(Ms(delay), callback);
  }
  stage.loop.run();
}

// DESIGN TAKES KEEP_FOR FAILS_FROM FAILS_UNTIL, and for each request: NAME TIME KEY.
void play_stampede(std::istream& words) {
  Stage stage;
  std::string design;
  long takes = 0, keep_for = 0, from = 0, until = 0;
  words >> design >> takes >> keep_for >> from >> until;
  const auto loader = [&](const std::string& key, const Deliver& deliver) {
    stage.note("query", key);
    const bool fails = from <= stage.now() && stage.now() <= until;
    const Answer error = std::unexpected(std::make_exception_ptr(std::exception()));
    stage.loop.set_timeout(Ms(takes), [=] { deliver(fails ? error : Answer(key)); });
  };
  const Cache::Limits limits{.keep_for = Ms(keep_for), .timeout = std::chrono::hours(1)};
  Coalescer coalescer(stage.loop, loader, limits.timeout);
  Cache both(stage.loop, loader, limits);

  // Cache always coalesces. So for a cache alone, each miss gets a Cache of its own.
  std::map<std::string, std::deque<Cache>> caches;
  const auto alone = [&](const std::string& key) -> Cache& {
    const auto found = std::ranges::find_if(caches[key], &Cache::size);
    return found != caches[key].end() ? *found
                                      : caches[key].emplace_back(stage.loop, loader, limits);
  };

  std::string name, key;
  for (long time = 0; words >> name >> time >> key;) {
    const auto waiter = [&stage, name](const Answer& got) {
      stage.note(got ? "value" : "error", name);
    };
    const auto request = [&, key, waiter] {
      design == "coalescing" ? coalescer.get(key, waiter)
                             : (design == "both" ? both : alone(key)).get(key, waiter);
    };
    time == 0 ? request() : void(stage.loop.set_timeout(Ms(time), request));
  }
  stage.loop.run();
}

void play(std::istream& words) {
  std::string kind;
  long setting = 0;
  words >> kind;
  if (kind == "timers") {
    play_timers(words);
  } else if (kind == "stampede") {
    play_stampede(words);
  } else if (words >> setting; kind == "pool") {
    PoolPlay(setting).play(words);
  } else {
    GatewayPlay(setting).play(words);
  }
}

}  // namespace
}  // namespace course

int main() {  // NOLINT(bugprone-exception-escape): the test shows it
  for (std::string line; std::getline(std::cin, line); std::cout << '\n') {
    std::istringstream words(line);
    course::play(words);
  }
}
