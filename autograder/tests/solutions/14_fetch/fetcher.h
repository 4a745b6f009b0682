#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>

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
  Duration timeout = std::chrono::seconds(30);  // from fetch(), until the body's end has come
  // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
  std::stop_token signal{};  // JavaScript's AbortSignal; request the stop on the loop's thread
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
    channel_.unref();
  }

  // The promise is resolved when the head has come. A fetch is out until its kEnd comes, or it
  // fails: with the Problem of a kFailed, or with kAborted, kTimedOut or kNetworkDied. A failure
  // rejects the promise with error_for() that, or fails the body if the head had come.
  //
  // An abort or a timeout sends kAbort. Each read of the body sends a kCredit. If the signal is
  // already stopped, or the network process has already gone, it fails with nothing sent.
  Promise<Response> fetch(const std::string& url, const FetchOptions& options = {});

 private:
  struct Exchange {
    // The promise until the head has come, and then the body.
    std::variant<Promise<Response>, std::shared_ptr<Body>> sink;
    Handle deadline{};
    // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
    std::unique_ptr<std::stop_callback<std::function<void()>>> listener{};
  };

  void on_message(const Message& message);
  void on_network_gone();
  void give_up(FetchId id, Problem why);
  void retire(FetchId id, std::optional<Problem> problem);

  EventLoop& loop_;
  Channel channel_;
  std::map<FetchId, Exchange> out_;
  FetchId next_id_ = 1;
  bool connected_ = true;
};

}  // namespace course
