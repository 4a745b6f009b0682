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
  std::shared_ptr<Body> body;  // The page may keep it after the Fetcher has been destroyed.
};

struct FetchOptions {
  // The time limit from the call of fetch() until the end of the body has arrived.
  Duration timeout = std::chrono::seconds(30);

  // JavaScript's AbortSignal. Call request_stop() only on the loop's thread.
  std::stop_token signal{};  // NOLINT(*-redundant-member-init): so that it may be left out
};

// The renderer's half of fetch(). Its only socket is its channel to the network process. It keeps
// the loop alive only while some fetch is in progress. Destroy it only when no fetch is in
// progress, or when the loop will never run again.
class Fetcher {
 public:
  Fetcher(EventLoop& loop, Fd network)
      : loop_(loop),
        channel_(
            loop, std::move(network), [this](const Message& message) { on_message(message); },
            [this] { on_network_gone(); }) {
    channel_.unref();  // Each fetch's timer keeps the loop alive, so the channel need not.
  }

  // Starts a fetch. The promise is resolved when the response's head (kHead) has arrived. The fetch
  // is in progress until its kEnd arrives, or until it fails. It fails with the Problem in a
  // kFailed message, or with kAborted, kTimedOut or kNetworkDied. A failure rejects the promise
  // with error_for(problem). If the head has already arrived, it fails the body with that error
  // instead.
  //
  // An abort or a timeout sends kAbort to the network process. Each read of the body sends a
  // kCredit. If the signal is already stopped, or the network process has already gone, the fetch
  // fails and nothing is sent.
  Promise<Response> fetch(const std::string& url, const FetchOptions& options = {});

 private:
  // The private part is yours to change.
  struct Fetch {
    explicit Fetch(EventLoop& loop) : head(loop) {}

    Promise<Response> head;
    std::shared_ptr<Body> body;
    Handle timer;
    std::optional<std::stop_callback<Callback>> on_abort;  // A stop_callback cannot be moved.
  };

  void on_message(const Message& message);
  void on_network_gone();
  // SOLUTION
  void give_up(FetchId id, Problem problem);
  void finish(FetchId id, std::optional<Problem> problem);
  // END SOLUTION

  EventLoop& loop_;
  Channel channel_;
  std::unordered_map<FetchId, Fetch> fetches_;  // the fetches that are in progress
  FetchId last_id_ = 0;
  bool network_gone_ = false;
};

}  // namespace course
