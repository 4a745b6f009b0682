#include "fetcher.h"

#include <cstddef>

namespace course {

using enum Message::Kind;

Promise<Response> Fetcher::fetch(const std::string& url, const FetchOptions& options) {
  Promise<Response> promise(loop_);
  if (!connected_ || options.signal.stop_requested()) {
    promise.reject(error_for(connected_ ? Problem::kAborted : Problem::kNetworkDied));
    return promise;
  }
  const FetchId id = next_id_++;
  out_.emplace(id, Exchange{.sink = promise,
                            .deadline = loop_.set_timeout(
                                options.timeout, [this, id] { give_up(id, Problem::kTimedOut); }),
                            .listener = std::make_unique<std::stop_callback<std::function<void()>>>(
                                options.signal, [this, id] { give_up(id, Problem::kAborted); })});
  channel_.send({.kind = kStart, .id = id, .text = url});
  return promise;
}

void Fetcher::on_message(const Message& message) {
  const FetchId id = message.id;
  const auto found = out_.find(id);
  if (found == out_.end()) {
    return;
  }
  auto& sink = found->second.sink;
  switch (message.kind) {
    case kHead: {
      auto body = std::make_shared<Body>(loop_, [this, id](std::size_t count) {
        channel_.send({.kind = kCredit, .id = id, .number = count});
      });
      std::get<Promise<Response>>(sink).resolve(
          {.status = static_cast<int>(message.number), .body = body});
      sink = std::move(body);
      break;
    }
    case kData:
      std::get<std::shared_ptr<Body>>(sink)->push(message.text);
      break;
    case kEnd:
      retire(id, std::nullopt);
      break;
    case kFailed:
      retire(id, static_cast<Problem>(message.number));
      break;
    default:
      break;
  }
}

void Fetcher::on_network_gone() {
  connected_ = false;
  while (!out_.empty()) {
    retire(out_.begin()->first, Problem::kNetworkDied);
  }
}

void Fetcher::give_up(FetchId id, Problem why) {
  channel_.send({.kind = kAbort, .id = id});
  retire(id, why);
}

void Fetcher::retire(FetchId id, std::optional<Problem> problem) {
  const auto node = out_.extract(id);
  const Exchange& exchange = node.mapped();
  loop_.clear(exchange.deadline);
  const auto* body = std::get_if<std::shared_ptr<Body>>(&exchange.sink);
  if (body == nullptr) {
    std::get<Promise<Response>>(exchange.sink)
        .reject(error_for(problem.value_or(Problem::kBadResponse)));
  } else if (problem) {
    (*body)->fail(error_for(*problem));
  } else {
    (*body)->end();
  }
}

}  // namespace course
