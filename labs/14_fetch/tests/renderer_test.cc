#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "body.h"
#include "fetcher.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/loop_case.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;
using enum Message::Kind;

// The story has "NAME=BYTES" for each read that is answered, or "NAME=(PROBLEM)".
struct Reading : SteppedLoop {
  void read(Body& body, const std::string& name) {
    body.read().when_settled([this, name](const Outcome<std::string>& bytes) {
      note(name + "=" + (bytes ? *bytes : "(" + message_of(bytes.error()) + ")"));
    });
    turn();
  }
};

struct OneBody : Reading {
  Story taken;
  Body body{loop, [this](std::size_t count) { taken.note(std::to_string(count)); }};
};

TEST_SUITE("body") {
  TEST_CASE_FIXTURE(OneBody, "bytes come before the read") {
    body.push("ab");
    body.push("c");
    likely(
        "taken_on_arrival",
        "on_taken is not called just when the page takes bytes. It is not for when they arrive.");
    REQUIRE(taken.log == "");
    read(body, "1");
    REQUIRE(log == "1=abc");
    REQUIRE(taken.log == "3");
  }

  TEST_CASE_FIXTURE(OneBody, "three reads come before the bytes") {
    read(body, "1");
    read(body, "2");
    read(body, "3");
    likely("empty_push", "An empty push answers a read, which the page takes for the end.");
    body.push("");
    turn();
    REQUIRE(log == "");
    likely("read_order",
           "A push does not answer the oldest read, or the end does not answer all the rest.");
    body.push("ab");
    body.end();
    turn();
    REQUIRE(log == "1=ab 2= 3=");
    REQUIRE(taken.log == "2");
  }

  TEST_CASE_FIXTURE(OneBody, "it ends with bytes unread") {
    likely(
        "end_before_bytes",
        "The end comes before the unread bytes, or something that follows it still has an effect.");
    body.push("ab");
    body.end();
    body.push("c");
    body.fail(error_for(Problem::kAborted));
    read(body, "1");
    read(body, "2");
    REQUIRE(log == "1=ab 2=");
    likely("taken_after_end", "on_taken is called after the end, when the Fetcher may be gone.");
    REQUIRE(taken.log == "");
  }

  TEST_CASE_FIXTURE(OneBody, "it fails with reads waiting") {
    likely("A failure does not reject every read that is waiting.");
    read(body, "1");
    read(body, "2");
    body.fail(error_for(Problem::kTimedOut));
    body.end();
    read(body, "3");
    REQUIRE(log == "1=(timed_out) 2=(timed_out) 3=(timed_out)");
  }

  TEST_CASE_FIXTURE(OneBody, "it fails with bytes unread, and nobody reading") {
    likely("error_not_kept",
           "The error is not kept for a later read. A promise rejected for nobody throws in the "
           "loop.");
    body.push("ab");
    body.fail(error_for(Problem::kAborted));
    turn();
    read(body, "1");
    REQUIRE(log == "1=(aborted)");
    REQUIRE(taken.log == "");
  }
}

// A Fetcher, with the test as its network process. `sent` has the Fetcher's messages, and the story
// has "URL=STATUS" or "URL=(PROBLEM)" as each promise is settled.
struct Renderer : Reading {
  Renderer() {
    network.emplace(
        loop, std::move(pair.client),
        [this](const Message& message) {
          constexpr std::array kNames{"start", "credit", "abort", "head", "data", "end", "failed"};
          const std::string more =
              message.kind == kCredit ? std::to_string(message.number) : std::string(message.text);
          sent.note(kNames.at(std::to_underlying(message.kind)) + std::to_string(message.id) +
                    (more.empty() ? "" : ":" + more));
        },
        [] {});
    network->unref();
  }

  void fetch(const std::string& url, const FetchOptions& options = {}) {
    fetcher.fetch(url, options).when_settled([this, url](const Outcome<Response>& response) {
      note(
          url + "=" +
          (response ? std::to_string(response->status) : "(" + message_of(response.error()) + ")"));
      if (response) {
        bodies[url] = response->body;
      }
    });
    turn();
  }

  void tell(const Message& message) {
    if (network) {
      network->send(message);
    }
    turn();
  }

  void head(FetchId id, std::size_t status = 200) {
    tell({.kind = kHead, .id = id, .number = status});
  }
  void data(FetchId id, const char* text) { tell({.kind = kData, .id = id, .text = text}); }
  void end(FetchId id) { tell({.kind = kEnd, .id = id}); }
  void fail(FetchId id, Problem problem) {
    tell({.kind = kFailed, .id = id, .number = std::to_underlying(problem)});
  }

  Body& body(const std::string& url) {
    REQUIRE_MESSAGE(bodies[url] != nullptr, "there is no response yet: ", log);
    return *bodies[url];
  }

  SocketPair pair = nonblocking_pair();
  Fetcher fetcher{loop, std::move(pair.server)};
  std::optional<Channel> network;
  Story sent;
  std::map<std::string, std::shared_ptr<Body>> bodies;
  std::stop_source stop;
};

TEST_SUITE("fetcher") {
  TEST_CASE_FIXTURE(Renderer, "two fetches are answered, out of order and in turns") {
    fetch("a");
    fetch("b");
    REQUIRE(sent.log == "start1:a start2:b");
    likely("head_not_resolved",
           "The promise is not resolved at kHead, before any of the body and whatever the status.");
    head(2, 404);
    head(1);
    REQUIRE(log == "b=404 a=200");
    likely(
        "message_routing",
        "A message reaches the wrong fetch, or the Response and the Fetch do not share one Body.");
    data(1, "one");
    data(2, "two");
    end(2);
    end(1);
    read(body("a"), "1");
    read(body("b"), "2");
    read(body("a"), "3");
    REQUIRE(log == "b=404 a=200 1=one 2=two 3=");
    likely("timer_not_cleared",
           "A fetch's timer is left running. Clear it however the fetch ends.");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(Renderer, "the page reads a body late") {
    likely("no_credit",
           "No kCredit goes when the page has read, or one goes sooner. Send it from the Body's "
           "on_taken.");
    fetch("a");
    head(1);
    data(1, "abc");
    data(1, "de");
    REQUIRE(sent.log == "start1:a");
    read(body("a"), "1");
    REQUIRE(sent.log == "start1:a credit1:5");
  }

  TEST_CASE_FIXTURE(Renderer, "one fetch fails before its head, and one after") {
    likely("failure_routing",
           "A failure goes to the wrong place. It rejects the promise if the head has not come, "
           "and else fails the body.");
    fetch("a");
    fetch("b");
    fail(1, Problem::kCannotConnect);
    head(2);
    fail(2, Problem::kBadResponse);
    read(body("b"), "1");
    REQUIRE(log == "a=(cannot_connect) b=200 1=(bad_response)");
    REQUIRE(sent.log == "start1:a start2:b");
    REQUIRE(has_nothing_left());
  }
}

TEST_SUITE("giving_up") {
  TEST_CASE_FIXTURE(Renderer, "one signal aborts a fetch before its head, and one after") {
    fetch("a", {.signal = stop.get_token()});
    fetch("b", {.signal = stop.get_token()});
    fetch("c");
    head(2);
    stop.request_stop();
    turn();
    read(body("b"), "1");
    REQUIRE(log == "b=200 a=(aborted) 1=(aborted)");
    likely("abort_not_sent", "The network process does not get a kAbort for each fetch.");
    REQUIRE((sent.log.ends_with(" abort1 abort2") || sent.log.ends_with(" abort2 abort1")));
    likely("late_message",
           "A message for a fetch that is no longer out is acted on. It may already have been on "
           "its way.");
    head(1);
    data(2, "late");
    end(1);
    fail(2, Problem::kBadResponse);
    head(3);
    end(3);
    REQUIRE(log == "b=200 a=(aborted) 1=(aborted) c=200");
    likely("timer_not_cleared",
           "A fetch's timer is left running. Clear it however the fetch ends.");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(Renderer, "the signal is stopped before fetch()") {
    likely("already_stopped",
           "A token that is already stopped is not looked at first. A stop_callback on it is "
           "called in its constructor.");
    stop.request_stop();
    fetch("a", {.signal = stop.get_token()});
    REQUIRE(log == "a=(aborted)");
    REQUIRE(sent.log == "");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(Renderer, "the signal is stopped after the end") {
    likely("stop_callback_kept", "A fetch's stop_callback is kept after the fetch has ended.");
    fetch("a", {.signal = stop.get_token()});
    head(1);
    data(1, "abc");
    end(1);
    stop.request_stop();
    read(body("a"), "1");
    REQUIRE(log == "a=200 1=abc");
    REQUIRE(sent.log == "start1:a");
  }

  TEST_CASE_FIXTURE(Renderer, "one fetch times out before its head, and one after") {
    likely("fetch_timeout", "The timer is cleared before kEnd, is renewed, or sends no kAbort.");
    fetch("a", {.timeout = 100ms});
    fetch("b", {.timeout = 200ms});
    sleep(99ms);
    head(2);
    REQUIRE(log == "b=200");
    sleep(100ms);
    data(2, "abc");
    sleep(2ms);
    read(body("b"), "1");
    REQUIRE(log == "b=200 a=(timed_out) 1=(timed_out)");
    REQUIRE(sent.log == "start1:a start2:b abort1 abort2");
  }

  TEST_CASE_FIXTURE(Renderer, "the network process goes, and then the page fetches again") {
    likely("network_gone",
           "A fetch that is out, or a later one, does not fail once the network process has gone.");
    fetch("a");
    fetch("b");
    head(2);
    network.reset();
    turn(8);
    read(body("b"), "1");
    fetch("c");
    REQUIRE(log == "b=200 a=(network_died) 1=(network_died) c=(network_died)");
    REQUIRE(has_nothing_left());
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
