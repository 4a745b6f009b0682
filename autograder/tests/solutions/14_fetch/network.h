#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dialer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/http/problem.h"
#include "labs/common/http/response_parser.h"
#include "labs/common/http/url.h"
#include "labs/common/runtime/channel.h"
#include "tcp.h"

namespace course {

// The network process: it does what the renderer's messages ask. The handout has its rules. It
// stops the loop when the renderer has gone.
class Network {
 public:
  // For one authority, counting those that are being dialled.
  static constexpr std::size_t kMostConnections = 6;

  // A connection is paused while this much of its body, or more, has been sent and not credited.
  static constexpr std::size_t kWindow = 256 * 1024UL;

  // A connection that has been idle for `keep_idle` is closed.
  Network(EventLoop& loop, Fd renderer, Dialer& dialer, Duration keep_idle)
      : loop_(loop),
        dialer_(dialer),
        keep_idle_(keep_idle),
        channel_(
            loop, std::move(renderer),
            [this](const Message& message) {
              if (message.kind == Message::Kind::kStart) {
                start(message.id, message.text);
              } else if (message.kind == Message::Kind::kCredit) {
                credit(message.id, message.number);
              } else {
                abort(message.id);
              }
            },
            [this] { loop_.stop(); }) {}

 private:
  struct Job {
    FetchId id;
    std::string request;
  };

  // A job that is out on a link.
  struct Transfer {
    Job job;
    bool may_retry;
    // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
    ResponseParser parser{};
    std::size_t owed = 0;  // sent, and not credited
  };

  struct Origin;

  // Owned by its stream's handlers.
  struct Link {
    std::shared_ptr<Origin> origin;
    TcpStream* stream = nullptr;
    // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
    std::unique_ptr<Transfer> transfer{};
    Handle expiry{};
    bool dropped = false;
  };

  struct Origin {
    Url url;
    // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
    std::deque<Job> queue{};
    // NOLINTNEXTLINE(*-redundant-member-init): an initializer leaves it out
    std::vector<Link*> idle{};  // the most recently used is last
    std::size_t links = 0;
    std::size_t dials = 0;
  };

  // Where a fetch is: in its origin's queue, or on `link`.
  struct Place {
    std::shared_ptr<Origin> origin;
    Link* link = nullptr;
  };

  void start(FetchId id, std::string_view address);
  void credit(FetchId id, std::size_t count);
  void abort(FetchId id);

  void pump(const std::shared_ptr<Origin>& origin);
  void adopt(const std::shared_ptr<Origin>& origin, Fd socket);
  void send_next(Link& link, bool may_retry);
  void park(Link& link);
  void drop(Link& link);
  void receive(Link& link, std::string_view bytes);
  void lost(Link& link, bool cleanly);
  void succeed(FetchId id);
  void fail(FetchId id, Problem problem);

  EventLoop& loop_;
  Dialer& dialer_;
  Duration keep_idle_;
  Channel channel_;
  std::map<std::string, std::shared_ptr<Origin>> origins_;  // by authority
  std::map<FetchId, Place> places_;
};

}  // namespace course
