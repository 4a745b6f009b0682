#include "network.h"

#include <algorithm>
#include <cstdint>
#include <expected>
#include <optional>
#include <system_error>

namespace course {

using enum Message::Kind;

void Network::start(FetchId id, std::string_view address) {
  const std::optional<Url> url = parse_url(address);
  if (!url) {
    fail(id, Problem::kBadUrl);
    return;
  }
  std::shared_ptr<Origin>& slot = origins_[url->authority()];
  if (!slot) {
    slot = std::make_shared<Origin>(*url);
  }
  const std::shared_ptr<Origin> origin = slot;
  origin->queue.push_back({.id = id, .request = url->request()});
  places_[id] = {.origin = origin};
  pump(origin);
}

void Network::credit(FetchId id, std::size_t count) {
  const auto found = places_.find(id);
  if (found == places_.end() || found->second.link == nullptr) {
    return;
  }
  const Link& link = *found->second.link;
  link.transfer->owed -= std::min(count, link.transfer->owed);
  if (link.transfer->owed < kWindow) {
    link.stream->resume();
  }
}

void Network::abort(FetchId id) {
  const auto node = places_.extract(id);
  if (node.empty()) {
    return;
  }
  const Place& place = node.mapped();
  if (place.link != nullptr) {
    drop(*place.link);
  } else {
    std::erase_if(place.origin->queue, [id](const Job& job) { return job.id == id; });
    pump(place.origin);
  }
}

// Gives waiting jobs to idle links, dials for the rest, and forgets an origin with nothing left.
void Network::pump(const std::shared_ptr<Origin>& origin) {
  while (!origin->queue.empty() && !origin->idle.empty()) {
    Link* link = origin->idle.back();
    origin->idle.pop_back();
    if (link->stream->writable()) {
      send_next(*link, true);
    }
  }
  while (origin->dials < origin->queue.size() && origin->dials + origin->links < kMostConnections) {
    ++origin->dials;
    dialer_.dial(origin->url.host, origin->url.port,
                 [this, origin](std::expected<Fd, Problem> socket) {
                   --origin->dials;
                   if (socket) {
                     adopt(origin, std::move(*socket));
                   } else if (!origin->queue.empty()) {
                     fail(origin->queue.front().id, socket.error());
                     origin->queue.pop_front();
                   }
                   pump(origin);
                 });
  }
  if (origin->dials + origin->links == 0) {
    origins_.erase(origin->url.authority());
  }
}

void Network::adopt(const std::shared_ptr<Origin>& origin, Fd socket) {
  const auto link = std::make_shared<Link>(origin);
  TcpStream::Handlers handlers;
  handlers.on_data = [this, link](TcpStream&, std::string_view bytes) { receive(*link, bytes); };
  handlers.on_end = [this, link](TcpStream&) { lost(*link, true); };
  handlers.on_close = [this, link](TcpStream&, std::error_code) { lost(*link, false); };
  // The handlers own the link, so it holds the stream without owning it.
  link->stream = TcpStream::open(loop_, std::move(socket), std::move(handlers)).get();
  ++origin->links;
  if (origin->queue.empty()) {
    park(*link);
  } else {
    send_next(*link, false);
  }
}

void Network::send_next(Link& link, bool may_retry) {
  loop_.clear(link.expiry);
  link.transfer = std::make_unique<Transfer>(std::move(link.origin->queue.front()), may_retry);
  link.origin->queue.pop_front();
  places_.at(link.transfer->job.id).link = &link;
  link.stream->write(link.transfer->job.request);
}

void Network::park(Link& link) {
  link.transfer.reset();
  link.stream->resume();
  link.expiry = loop_.set_timeout(keep_idle_, [this, &link] { drop(link); });
  link.origin->idle.push_back(&link);
}

// Closes a link, and frees its place at once.
void Network::drop(Link& link) {
  if (std::exchange(link.dropped, true)) {
    return;
  }
  link.transfer.reset();
  link.stream->close();
  loop_.clear(link.expiry);
  std::erase(link.origin->idle, &link);
  --link.origin->links;
  pump(link.origin);
}

void Network::receive(Link& link, std::string_view bytes) {
  if (!link.transfer) {
    drop(link);
    return;
  }
  Transfer& transfer = *link.transfer;
  const FetchId id = transfer.job.id;
  const ResponseParser::Progress progress = transfer.parser.feed(bytes);
  if (progress.status) {
    channel_.send(
        {.kind = kHead, .id = id, .number = static_cast<std::uint64_t>(*progress.status)});
  }
  if (!progress.body.empty()) {
    channel_.send({.kind = kData, .id = id, .text = progress.body});
    transfer.owed += progress.body.size();
  }
  switch (progress.state) {
    case ResponseParser::State::kUnfinished:
      if (transfer.owed >= kWindow) {
        link.stream->pause();
      }
      break;
    case ResponseParser::State::kKeepAlive:
      succeed(id);
      park(link);
      pump(link.origin);
      break;
    case ResponseParser::State::kLast:
      succeed(id);
      drop(link);
      break;
    case ResponseParser::State::kMalformed:
      fail(id, Problem::kBadResponse);
      drop(link);
      break;
  }
}

// The server has ended the stream, or it has failed.
void Network::lost(Link& link, bool cleanly) {
  if (link.transfer) {
    Transfer& transfer = *link.transfer;
    const FetchId id = transfer.job.id;
    if (transfer.may_retry && !transfer.parser.has_begun()) {
      places_.at(id).link = nullptr;
      link.origin->queue.push_front(std::move(transfer.job));
    } else if (cleanly && transfer.parser.ends_with_the_stream()) {
      succeed(id);
    } else {
      fail(id, Problem::kBadResponse);
    }
  }
  drop(link);
}

void Network::succeed(FetchId id) {
  places_.erase(id);
  channel_.send({.kind = kEnd, .id = id});
}

void Network::fail(FetchId id, Problem problem) {
  places_.erase(id);
  channel_.send({.kind = kFailed, .id = id, .number = std::to_underlying(problem)});
}

}  // namespace course
