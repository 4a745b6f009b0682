#include "fetcher.h"

#include <cstddef>

namespace course {

using enum Message::Kind;

Promise<Response> Fetcher::fetch(const std::string& url, const FetchOptions& options) {
  // SOLUTION task 2
  // First, since a stop_callback on a stopped token would be called inside its own constructor.
  if (options.signal.stop_requested() || network_gone_) {
    const Promise<Response> refused(loop_);
    refused.reject(error_for(network_gone_ ? Problem::kNetworkDied : Problem::kAborted));
    return refused;
  }
  const FetchId id = ++last_id_;
  Fetch& fetch = fetches_.try_emplace(id, loop_).first->second;
  fetch.body = std::make_shared<Body>(loop_, [this, id](std::size_t count) {
    channel_.send({.kind = kCredit, .id = id, .number = count});
  });
  fetch.timer = loop_.set_timeout(options.timeout, [this, id] { give_up(id, Problem::kTimedOut); });
  fetch.on_abort.emplace(options.signal, [this, id] { give_up(id, Problem::kAborted); });
  channel_.send({.kind = kStart, .id = id, .text = url});
  return fetch.head;
  // END SOLUTION
}

void Fetcher::on_message(const Message& message) {
  // SOLUTION task 2
  const auto found = fetches_.find(message.id);
  if (found == fetches_.end()) {
    return;  // It crossed with our kAbort.
  }
  const Fetch& fetch = found->second;
  if (message.kind == kHead) {
    fetch.head.resolve({.status = static_cast<int>(message.number), .body = fetch.body});
  } else if (message.kind == kData) {
    fetch.body->push(message.text);
  } else if (message.kind == kEnd) {
    finish(message.id, std::nullopt);
  } else {
    finish(message.id, static_cast<Problem>(message.number));
  }
  // END SOLUTION
}

void Fetcher::on_network_gone() {
  // SOLUTION task 2
  network_gone_ = true;
  while (!fetches_.empty()) {
    finish(fetches_.begin()->first, Problem::kNetworkDied);
  }
  // END SOLUTION
}

// SOLUTION
void Fetcher::give_up(FetchId id, Problem problem) {
  channel_.send({.kind = kAbort, .id = id});
  finish(id, problem);
}

// Every fetch ends here. Its timer and its stop_callback go with it, so none ends twice.
void Fetcher::finish(FetchId id, std::optional<Problem> problem) {
  const Fetch& fetch = fetches_.at(id);
  loop_.clear(fetch.timer);
  if (problem) {
    fetch.head.reject(error_for(*problem));  // If the head has come, this does nothing.
    fetch.body->fail(error_for(*problem));
  } else {
    fetch.body->end();
  }
  fetches_.erase(id);
}

// END SOLUTION
}  // namespace course
