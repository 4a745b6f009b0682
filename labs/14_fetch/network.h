#pragma once

#include <cstddef>
#include <expected>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "dialer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/http/problem.h"
#include "labs/common/http/response_parser.h"
#include "labs/common/http/url.h"
#include "labs/common/runtime/channel.h"
#include "tcp.h"

namespace course {

// The network process. It does what the renderer's messages ask, by the rules in the handout. It
// stops the loop when the renderer has gone.
class Network {
 public:
  // The limit for one authority (a host name and a port). Dials in progress count as connections.
  static constexpr std::size_t kMostConnections = 6;

  // A connection is paused while this many bytes of its body, or more, have been sent to the
  // renderer and have not yet been credited by a kCredit message.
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
  // The private part is yours to change. These containers never move their elements.
  struct Host;

  struct Connection {
    explicit Connection(Host& owner) : host(owner) {}

    Host& host;
    std::shared_ptr<TcpStream> stream;
    FetchId fetch = 0;  // the fetch that is using this connection, or 0
    ResponseParser parser;
    Handle idle_timer;
    bool may_be_stale = false;  // it has been idle or used, so the server may have closed it
  };

  struct Host {
    explicit Host(Url any) : url(std::move(any)) {}

    Url url;                            // any URL of this host; it gives the name and the port
    std::set<FetchId> waiting;          // fetches that wait for a connection, oldest first
    std::list<Connection> connections;  // each stays here until its on_close is called
    std::size_t dialling = 0;
  };

  struct Fetch {
    Url url;
    Connection* connection = nullptr;  // nullptr while the fetch waits in its host's queue
    std::size_t uncredited = 0;
  };

  void start(FetchId id, std::string_view address);
  void dispatch(Host& host);
  void on_dialled(Host& host, std::expected<Fd, Problem> socket);
  void on_data(Connection& connection, std::string_view bytes);
  void on_closed(Connection& connection, std::error_code error);
  void credit(FetchId id, std::size_t count);
  void abort(FetchId id);

  EventLoop& loop_;
  Dialer& dialer_;
  Duration keep_idle_;
  Channel channel_;
  std::unordered_map<std::string, Host> hosts_;  // by authority
  std::unordered_map<FetchId, Fetch> fetches_;
};

}  // namespace course
