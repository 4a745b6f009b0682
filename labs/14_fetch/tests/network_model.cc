// The contract of Network: the handout's rules, as the renderer and the servers see them.
// Fetches are numbered in the order that they start. Times are in milliseconds, and a connection
// may be idle for 100. `oldest` and `newest` choose among the fetches whose requests have been
// sent.

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "labs/common/grading/calm.h"
#include "labs/common/grading/heap.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"
#include "lookups.h"
#include "network.h"
#include "network_sweeps.h"

#define WHICH " oldest|newest"

namespace course::testing {
namespace {

using enum Message::Kind;
constexpr std::chrono::milliseconds kKeepIdle{100};

class NetworkModel : public Model, TurnedLoop {
 public:
  NetworkModel() {
    effort(20);
    part("bodies");
    on("fetch x|y", kOutside | kRepeated, 6, [this](const Step& s) { start(s[0]); });
    on("dials_succeed", kOutside, 6, [this](const Step&) { end_dials("accepts"); });
    on("server_begins" WHICH " head_of_chunks|head_with_no_length|half_a_head", kOutside, 3,
       [this](const Step& s) { begin(pick(s), s[1]); });
    on("server_sends_body" WHICH " 1..20000", kOutside, 2,
       [this](const Step& s) { send_body(pick(s), s.size(1)); });
    on("server_finishes" WHICH " 0..100", kOutside, 4,
       [this](const Step& s) { complete(pick(s), s.size(1), ""); });
    part("failures");
    on("fetch_a_bad_url", kOutside, 1, [this](const Step&) {
      fetches_[++last_id_].ending = "bad_url";
      renderer_.send({.kind = kStart, .id = last_id_, .text = "ftp://x/"});
    });
    on("dials_fail unknown|refuses", kOutside, 2, [this](const Step& s) { end_dials(s[0]); });
    on("server_sends_nonsense" WHICH, kOutside, 1,
       [this](const Step& s) { complete(pick(s), 0, "nonsense"); });
    on("server_cuts_short" WHICH " closes|resets", kOutside, 2,
       [this](const Step& s) { cut(pick(s), s[1], false); });
    on("server_begins_and_cuts_short" WHICH
       " head_of_chunks|head_with_no_length|half_a_head closes|resets",
       kOutside, 3, [this](const Step& s) {
         begin(pick(s), s[1]);
         verify();
         cut(pick(s), s[2], false);
       });
    part("keep_alive");
    on("server_finishes_with_connection_close" WHICH, kOutside, 1,
       [this](const Step& s) { complete(pick(s), 5, "Connection: close\r\n"); });
    on("on_an_idle_connection_server sends|closes|resets", kOutside, 2,
       [this](const Step& s) { disturb_idle(s[0]); });
    on("idle_connections_to x|y 1..6", kFirst, 3,
       [this](const Step& s) { warm(s[0], s.number(1)); });
    on("sleep 1|50|99|100", kOutside, 2, [this](const Step& s) { pass(s.number(0)); });
    part("six_per_host");
    on("fetch_many x|y 2..14", kOutside, 3, [this](const Step& s) {
      for (long left = s.number(1); left > 0; --left) {
        start(s[0]);
      }
    });
    part("flat_descriptors");
    on("measure_memory_over_many_hosts that_are_unknown|aborted_while_dialling|with_bad_urls",
       kFirst, 1, [this](const Step& s) { measure(s[0]); });
    part("backpressure");
    on("server_sends_until_uncredited" WHICH " 262143..262146", kOutside, 3, [this](const Step& s) {
      if (Fetch* fetch = pick(s);
          fetch != nullptr && fetch->body.size() - fetch->credited < s.size(1)) {
        send_body(fetch, s.size(1) - (fetch->body.size() - fetch->credited));
      }
    });
    on("credit" WHICH " 1..300000", kOutside, 3,
       [this](const Step& s) { credit(pick(s), s.size(1)); });
    on("credit_a_little" WHICH " 1..2", kOutside, 3,
       [this](const Step& s) { credit(pick(s), s.size(1)); });
    on("credit_one_that_is_over 1..1000", kOutside, 1,
       [this](const Step& s) { tell_of_old(kCredit, s.size(0)); });
    part("aborts");
    on("abort" WHICH, kOutside, 2, [this](const Step& s) { abort(pick(s)); });
    on("abort_one_that_waits first|last", kOutside | kRepeated, 3, [this](const Step& s) {
      for (auto& [name, host] : hosts_) {
        if (!host.queue.empty()) {
          return abort(&fetches_[s[0] == "first" ? *host.queue.begin() : *host.queue.rbegin()]);
        }
      }
    });
    on("abort_one_that_is_over", kOutside, 1, [this](const Step&) { tell_of_old(kAbort, 0); });
    on("abort_and_fetch_at_once" WHICH, kOutside, 1, [this](const Step& s) {
      if (Fetch* fetch = pick(s)) {
        abort(fetch);
        start(fetch->host);
      }
    });
    part("stale_connections");
    on("server_hangs_up_on" WHICH " closes|resets", kOutside, 5,
       [this](const Step& s) { cut(pick(s), s[1], true); });
    for (const auto& [check, pattern] : kNetworkSweeps) {
      part(check);
      sweep(pattern);
    }
  }

 private:
  struct Wire {
    Fd socket;
    std::string inbox;
    std::string outbox;
    FetchId fetch = 0;
    std::optional<Time> idle_since;  // It has a value once it has been idle.
    bool doomed = false;             // Network should close it.
  };

  struct Host {
    Listener listener;
    std::set<FetchId> queue;     // not yet given a connection
    std::set<FetchId> expected;  // given one, and the request has yet to come
    std::list<Wire> wires;
    long connections = 0;  // that should be open
    long busy = 0;
    long dials = 0;
    int lookups = 0;
    int lookups_ended = 0;
  };

  struct Fetch {
    FetchId id = 0;
    std::string host;
    Wire* wire = nullptr;
    std::string began;   // how the server has begun its response
    std::string body;    // that the server has sent
    std::string ending;  // that the renderer is owed
    std::size_t forwarded = 0;
    std::size_t credited = 0;
    bool was_sent = false;
    bool has_head = false;
    bool over = false;
    bool paused = false;  // since before this step

    [[nodiscard]] bool has_body() const { return began.starts_with("head"); }
    [[nodiscard]] bool is_held_back() const { return forwarded - credited >= Network::kWindow; }
  };

  // The rules of task 4

  static void apply_rules(Host& host) {
    for (; !host.queue.empty() && host.busy < host.connections; ++host.busy) {
      host.expected.insert(host.queue.extract(host.queue.begin()));
    }
    const long room = long{Network::kMostConnections} - host.connections;
    const long wanted = std::min(room, static_cast<long>(host.queue.size()));
    if (wanted > host.dials) {
      host.dials = wanted;
      host.lookups = host.lookups_ended + 1;
    }
  }

  // The steps

  Fetch* pick(const Step& step) {
    Fetch* found = nullptr;
    for (auto& [id, each] : fetches_) {
      found = each.wire != nullptr && (found == nullptr || step[0] == "newest") ? &each : found;
    }
    return found;
  }

  void start(const std::string& name) {
    Host& host = hosts_[name];
    Fetch& fetch = fetches_[++last_id_];
    fetch.id = last_id_;
    fetch.host = name;
    host.queue.insert(fetch.id);
    apply_rules(host);
    const std::string url = "http://" + name + ":" + std::to_string(host.listener.port) + "/" +
                            std::to_string(fetch.id);
    renderer_.send({.kind = kStart, .id = fetch.id, .text = url});
  }

  void warm(const std::string& name, long count) {
    const FetchId first = last_id_ + 1;
    for (long i = 0; i < count; ++i) {
      start(name);
    }
    verify();
    end_dials("accepts");
    verify();
    for (auto next = fetches_.find(first); next != fetches_.end(); ++next) {
      complete(next->second.wire != nullptr ? &next->second : nullptr, 0, "");
    }
  }

  void end_dials(const std::string& kind) {
    for (auto& [name, host] : hosts_) {
      if (host.dials == 0) {
        continue;
      }
      // A dial that fails may find no fetch waiting. One of ours, behind it, shows when it is over.
      if (kind != "accepts") {
        ++own_dials_;
        dialer_.dial(name, host.listener.port, [this](auto) { --own_dials_; });
      }
      ++host.lookups_ended;
      lookups_.answer(name, kind);
      for (long left = host.dials; left > 0; --left) {
        --host.dials;
        if (kind == "accepts") {
          ++host.connections;
        } else if (!host.queue.empty()) {
          fetches_[host.queue.extract(host.queue.begin()).value()].ending =
              kind == "unknown" ? "unknown_host" : "cannot_connect";
        }
        apply_rules(host);
      }
    }
  }

  void begin(Fetch* fetch, const std::string& how) {
    if (fetch != nullptr && fetch->began.empty()) {
      fetch->began = how;
      fetch->wire->outbox += "HTTP/1.1 " + status_of(*fetch) + " OK\r\n";
      fetch->wire->outbox += how == "head_of_chunks" ? "Transfer-Encoding: chunked\r\n\r\n"
                                                     : (fetch->has_body() ? "\r\n" : "");
    }
  }

  static std::string status_of(const Fetch& fetch) { return fetch.id % 3 == 0 ? "404" : "200"; }

  void send_body(Fetch* fetch, std::size_t count) {
    begin(fetch, "head_of_chunks");
    if (fetch != nullptr && fetch->has_body() && count > 0) {
      const std::string bytes = some_bytes(count);
      std::ostringstream size;
      size << std::hex << count;
      fetch->body += bytes;
      fetch->wire->outbox +=
          fetch->began == "head_of_chunks" ? size.str() + "\r\n" + bytes + "\r\n" : bytes;
    }
  }

  // The exchange is over, and the connection is `kept` or not.
  void release(Fetch& fetch, const std::string& ending, bool kept) {
    Host& host = hosts_[fetch.host];
    Wire& wire = *std::exchange(fetch.wire, nullptr);
    fetch.ending = ending;
    wire.fetch = 0;
    wire.idle_since = clock.now();
    wire.doomed = !kept;
    --host.busy;
    host.connections -= kept ? 0 : 1;
    apply_rules(host);
  }

  void complete(Fetch* fetch, std::size_t last_bytes, const std::string& oddity) {
    if (fetch == nullptr || fetch->paused) {
      return;
    }
    std::string& outbox = fetch->wire->outbox;
    if (fetch->began == "head_with_no_length") {
      return cut(fetch, "closes", false);
    }
    if (oddity == "nonsense") {
      outbox += "?? \x01\r\n\r\n";
    } else if (fetch->began == "head_of_chunks") {
      send_body(fetch, last_bytes);
      outbox += "0\r\n\r\n";
      return release(*fetch, "end", true);
    } else {
      begin(fetch, "half_a_head");
      fetch->began = "head";
      fetch->body = some_bytes(last_bytes);
      outbox += oddity + "Content-Length: " + std::to_string(last_bytes) + "\r\n\r\n" + fetch->body;
    }
    release(*fetch, oddity == "nonsense" ? "bad_response" : "end", oddity.empty());
  }

  void hang_up(Wire& wire, const std::string& how) {
    wire.doomed = true;
    if (how == "resets") {
      reset_ = FarEnd(wire.socket);
      wire.socket.close();
    } else {
      ::shutdown(wire.socket.get(), SHUT_WR);
    }
  }

  void cut(Fetch* fetch, const std::string& how, bool may_be_sent_again) {
    if (fetch == nullptr || fetch->paused) {
      return;
    }
    const bool again = fetch->wire->idle_since && fetch->began.empty();
    // The handout does not say which of two fetches that have been put back goes first.
    const bool has_rival = std::ranges::any_of(
        hosts_[fetch->host].queue, [this](FetchId id) { return fetches_[id].was_sent; });
    if (again && (!may_be_sent_again || has_rival)) {
      return;
    }
    hang_up(*fetch->wire, how);
    if (again) {
      hosts_[fetch->host].queue.insert(fetch->id);
    }
    const bool is_whole = fetch->began == "head_with_no_length" && how == "closes";
    release(*fetch, again ? "" : (is_whole ? "end" : "bad_response"), false);
  }

  void disturb_idle(const std::string& how) {
    for (auto& [name, host] : hosts_) {
      if (const auto idle = std::ranges::find(host.wires, FetchId{0}, &Wire::fetch);
          idle != host.wires.end()) {
        how == "sends" ? void(idle->outbox = "?") : hang_up(*idle, how);
        idle->doomed = true;
        --host.connections;
        return;
      }
    }
  }

  void pass(long ms) {
    sleep(ms);
    for (auto& [name, host] : hosts_) {
      for (Wire& each : host.wires) {
        if (each.fetch == 0 && clock.now() - each.idle_since.value_or(clock.now()) >= kKeepIdle) {
          each.doomed = true;
          --host.connections;
        }
      }
    }
  }

  void credit(Fetch* fetch, std::size_t most) {
    if (fetch != nullptr && fetch->forwarded > fetch->credited) {
      const std::size_t count = std::min(most, fetch->forwarded - fetch->credited);
      fetch->credited += count;
      fetch->paused = fetch->is_held_back();
      renderer_.send({.kind = kCredit, .id = fetch->id, .number = count});
    }
  }

  void abort(Fetch* fetch) {
    if (fetch != nullptr) {
      renderer_.send({.kind = kAbort, .id = fetch->id});
      fetch->over = true;
      hosts_[fetch->host].queue.erase(fetch->id);
      if (fetch->wire != nullptr) {
        release(*fetch, "", false);
      }
    }
  }

  void tell_of_old(Message::Kind kind, std::size_t number) {
    if (last_over_ != 0) {
      renderer_.send({.kind = kind, .id = last_over_, .number = number});
    }
  }

  // Tables and queues grow now and then. What is kept for good grows in every round.
  void measure(const std::string& how) {
    constexpr long kHosts = 12;
    constexpr long kSmallestBlock = 24;
    long each = 0;
    for (int round = 0; round < 12; ++round) {
      const long before = bytes_in_use();
      for (long i = 0; i < kHosts; ++i) {
        start_unheeded(how == "with_bad_urls" ? "ftp" : "http");
        if (how == "aborted_while_dialling") {
          renderer_.send({.kind = kAbort, .id = last_id_});
        }
      }
      start_unheeded("http");
      await([this] {
        turn();
        return last_unheeded_ == last_id_ ? "" : "A fetch from an unknown host has not failed.";
      });
      grading::Calm().let_others_rest();
      verify();
      each = (bytes_in_use() - before) / kHosts;
      if (each < kSmallestBlock) {
        return;
      }
    }
    broke("It keeps " + std::to_string(each) +
          " bytes for each host or fetch that it has finished with.");
  }

  void start_unheeded(const std::string& scheme) {
    const std::string url = scheme + "://gone" + std::to_string(++last_id_);
    renderer_.send({.kind = kStart, .id = last_id_, .text = url});
  }

  // What Network does

  void hear(const Message& message) {
    ++progress_;
    if (message.id != 0 && message.id <= last_id_ && !fetches_.contains(message.id)) {
      last_unheeded_ = std::max(last_unheeded_, message.id);
      return;
    }
    const std::string name = "fetch " + std::to_string(message.id);
    if (!fetches_.contains(message.id) || fetches_[message.id].over) {
      broke("It sent a message about " + name +
            ", which has ended, has been aborted, or never began.");
    }
    Fetch& fetch = fetches_[message.id];
    if (message.kind == kHead) {
      expect(fetch.has_body() && !std::exchange(fetch.has_head, true),
             "It sent a kHead twice, or before the head had come.");
      expect_text("The status of " + name, std::to_string(message.number), status_of(fetch));
    } else if (message.kind == kData) {
      expect(fetch.has_head, "It sent kData before kHead.");
      expect(!fetch.paused, "It read more of a body, of which kWindow or more is not credited.");
      expect_bytes("A kData of " + name, message.text,
                   std::string_view(fetch.body).substr(fetch.forwarded, message.text.size()));
      fetch.forwarded += message.text.size();
    } else {
      expect_text("How " + name + " ends",
                  message.kind == kEnd ? "end" : name_of(static_cast<Problem>(message.number)),
                  fetch.ending);
      expect(message.kind != kEnd || (fetch.has_head && fetch.forwarded == fetch.body.size()),
             "It sent kEnd before the head, or before all of the body.");
      fetch.over = true;
      last_over_ = message.id;
    }
  }

  void serve(Host& host, Wire& wire) {
    const std::size_t sent = wire.outbox.empty() ? 0 : put(wire.socket, wire.outbox);
    wire.outbox.erase(0, sent);
    progress_ += static_cast<long>(sent);
    wire.inbox += take(wire.socket, 1000);
    if (wire.inbox.ends_with("\r\n\r\n")) {
      expect(wire.inbox.starts_with("GET /"), "It sent a server something other than a GET.");
      const FetchId id = std::stoul(std::exchange(wire.inbox, {}).substr(5));
      const std::string name = "the request of fetch " + std::to_string(id);
      if (wire.fetch != 0 || wire.doomed) {
        broke("It sent " + name + " on a connection that " +
              (wire.doomed ? "it should have closed." : "is carrying another."));
      }
      if (host.expected.erase(id) == 0) {
        broke("It sent " + name + ", which " +
              (host.queue.contains(id) ? "is not the oldest in its queue."
                                       : "is over, or has been sent already."));
      }
      wire.fetch = id;
      fetches_[id].wire = &wire;
      fetches_[id].was_sent = true;
    }
    if (wire.socket && shows(wire.socket.get(), POLLRDHUP | POLLERR | POLLHUP)) {
      expect(wire.doomed, wire.fetch != 0 ? "It closed a connection that was carrying a fetch."
                                          : "It closed an idle connection too soon.");
      wire.socket.close();
    }
  }

  // The first thing that should have happened by now, and has not.
  std::string unmet() {
    for (long before = -1; std::exchange(before, progress_) != progress_;) {
      for (int quiet = 0; quiet < 2; quiet = unread(networks_end_) > 0 ? 0 : quiet + 1) {
        turn();
      }
      for (auto& [name, host] : hosts_) {
        while (Fd socket = host.listener.accept()) {
          host.wires.emplace_back(std::move(socket));
          ++progress_;
        }
        for (Wire& each : host.wires) {
          serve(host, each);
        }
        host.wires.remove_if([](const Wire& each) { return !each.socket; });
      }
    }
    if (reset_.is_open()) {
      return "A server has reset a connection, and it has not closed that.";
    }
    if (own_dials_ > 0) {
      return "A dial that fails has not ended.";
    }
    for (const auto& [id, each] : fetches_) {
      if (!each.over && !each.ending.empty()) {
        return "The renderer has not heard how fetch " + std::to_string(id) +
               " ends: " + each.ending + ".";
      }
      if (!each.over && (each.has_head != each.has_body() ||
                         (each.forwarded < each.body.size() && !each.is_held_back()))) {
        return "The server has sent more of fetch " + std::to_string(id) +
               " than has been passed on, and its window has room.";
      }
    }
    for (auto& [name, host] : hosts_) {
      if (std::ranges::any_of(host.wires, &Wire::doomed)) {
        return "It has not closed a connection to " + name + " that is of no more use.";
      }
      if (std::cmp_not_equal(host.wires.size(), host.connections)) {
        return "It has " + std::to_string(host.wires.size()) + " connections to " + name +
               ", and should have " + std::to_string(host.connections) + ".";
      }
      if (!host.expected.empty()) {
        return "A connection is free, and the request of fetch " +
               std::to_string(*host.expected.begin()) + " has not been sent.";
      }
      if (lookups_.begun(name) != host.lookups) {
        return lookups_.begun(name) < host.lookups
                   ? "A fetch is waiting and there is room, but it is not dialling."
                   : "It is dialling, with no need or no room.";
      }
    }
    return "";
  }

  void verify() override {
    await([this] { return unmet(); });
    for (auto& [name, host] : hosts_) {
      for (Wire& each : host.wires) {
        each.idle_since = each.fetch == 0 && !each.idle_since ? clock.now() : each.idle_since;
      }
    }
    for (auto& [id, each] : fetches_) {
      each.paused = each.is_held_back();
      if (each.paused && each.wire != nullptr && each.forwarded == each.body.size()) {
        send_body(&each, 1);  // It must not be passed on.
        await([this] { return unmet(); });
      }
    }
  }

  void finish() override {
    end_dials("accepts");
    verify();
    lookups_.end_all();
  }

  std::map<std::string, Host> hosts_;
  std::map<FetchId, Fetch> fetches_;
  FetchId last_id_ = 0;
  FetchId last_over_ = 0;
  FetchId last_unheeded_ = 0;
  long progress_ = 0;
  int own_dials_ = 0;
  FarEnd reset_;
  SocketPair pair_ = nonblocking_pair();
  int networks_end_ = pair_.client.get();
  Lookups lookups_;
  ThreadPool pool_{loop, 3};
  Dialer dialer_{loop, pool_, [this](const std::string& host) { return lookups_.look_up(host); }};
  Network network_{loop, std::move(pair_.client), dialer_, kKeepIdle};
  Channel renderer_{loop, std::move(pair_.server),
                    [this](const Message& message) { hear(message); }, [] {}};
};

const Registered<NetworkModel> registered("Network");

}  // namespace
}  // namespace course::testing
