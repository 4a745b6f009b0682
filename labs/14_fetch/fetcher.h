#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <utility>

#include "body.h"
#include "event_loop.h"
#include "labs/common/callback.h"
#include "labs/common/fd.h"
#include "labs/common/http/problem.h"
#include "labs/common/runtime/channel.h"
#include "promise.h"

namespace course {

struct Response {
  int status;
  std::shared_ptr<Body> body;  // It may outlive the Fetcher.
};

struct FetchOptions {
  // From fetch(), until the body's end has come.
  Duration timeout = std::chrono::seconds(30);

  // JavaScript's AbortSignal. Request the stop on the loop's thread.
  std::stop_token signal{};  // NOLINT(*-redundant-member-init): so that it may be left out
};

// The renderer's half of fetch(). It has no socket but its channel to the network process. It keeps
// the loop alive only while some fetch is out. Destroy it when none is, or when the loop will never
// run again.
class Fetcher {
 public:
  Fetcher(EventLoop& loop, Fd network)
      : loop_(loop),
        channel_(
            loop, std::move(network), [this](const Message& message) { on_message(message); },
            [this] { on_network_gone(); }) {
    channel_.unref();  // It is each fetch's timer that keeps the loop alive.
  }

  // The promise is resolved when the head has come. A fetch is out until its kEnd comes, or it
  // fails: with the Problem of a kFailed, or with kAborted, kTimedOut or kNetworkDied. A failure
  // rejects the promise with error_for() that, or fails the body if the head had come.
  //
  // An abort or a timeout sends kAbort. Each read of the body sends a kCredit. If the signal is
  // already stopped, or the network process has already gone, it fails with nothing sent.
  Promise<Response> fetch(const std::string& url, const FetchOptions& options = {});

 private:
  // The private part is yours to change.
  struct Fetch {
    explicit Fetch(EventLoop& loop) : head(loop) {}

    Promise<Response> head;
    std::shared_ptr<Body> body;
    Handle timer;
    std::optional<std::stop_callback<Callback>> on_abort;  // which cannot be moved
  };

  void on_message(const Message& message);
  void on_network_gone();

  EventLoop& loop_;
  Channel channel_;
  std::unordered_map<FetchId, Fetch> fetches_;  // those that are out
  FetchId last_id_ = 0;
  bool network_gone_ = false;
};

}  // namespace course
