// The contract of Gateway. Times are in milliseconds: 300 for the handshake, 200 for closing, and
// 500 between heartbeats. Clients read all that comes. x and y are topics.

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "client_bytes.h"
#include "gateway.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"
#include "transcript.h"

#define NAME " a|b|c|d|e"

namespace course::testing {
namespace {

using std::chrono::milliseconds;

class GatewayModel : public Model, TurnedLoop {
 public:
  GatewayModel() {
    effort(25);
    part("routes");
    on("connects_to" NAME " echo|page|page|other|plain_echo|plain_topic|upgraded_page|nothing",
       kOutside, 2, [this](const Step& s) { connect(s[0], s[1], false); });
    on("page_is_read text|nul_and_binary|empty|missing|fails", kOutside, 2,
       [this](const Step& s) { end_read("index.html", s[0]); });
    on("long_page_is_read 1..1100000", kOutside, 1,
       [this](const Step& s) { end_read("index.html", "text", s.size(0)); });
    on("says" NAME " text|binary|letters_as_binary 0..3000", kOutside, 4,
       [this](const Step& s) { say(named_[s[0]], s[1], s.size(2)); });
    on("says_much" NAME " text|binary 3000..1048576", kOutside, 1, [this](const Step& s) {
      if (can_afford(s.size(2), clients_.size())) {
        say(named_[s[0]], s[1], s.size(2));
      }
    });
    on("hangs_up" NAME, kOutside, 3, [this](const Step& s) { hang_up(named_[s[0]]); });
    sweep(R"(
        connects_to a page
        connects_to b page
        long_page_is_read {70000|1100000})");
    part("topics");
    on("topics_are_named in_two_cases|as_a_prefix|at_length|like_routes", kFirst, 2,
       [this](const Step& s) { name_topics(s[0]); });
    on("joins_with_no_snapshot" NAME " x|y", kOutside, 4, [this](const Step& s) {
      connect(s[0], s[1], false);
      verify();
      end_read(file_of(s[1]), "missing");
    });
    on("crowd_joins 2..300 x|y", kOutside, 1, [this](const Step& s) {
      for (std::size_t i = 0; i < s.size(0) && clients_.size() < 380; ++i) {
        connect("number " + std::to_string(i), s[1], false);
      }
    });
    on("of_all_clients_one_hangs_up_in_every 1..3", kOutside, 1, [this](const Step& s) {
      for (std::size_t i = 0; i < clients_.size(); i += s.size(0)) {
        hang_up(&clients_[i]);
      }
    });
    on("hangs_up_as_another_speaks" NAME NAME, kOutside, 2, [this](const Step& s) {
      hang_up(named_[s[0]]);
      say(named_[s[1]], "text", 3);
    });
    on("sends_close" NAME " alone|behind_a_message", kOutside, 1, [this](const Step& s) {
      if (Client* client = named_[s[0]]; client != nullptr && client->state == kOpen) {
        say(s[1] == "alone" ? nullptr : client, "text", 3);
        client->unsent += frame(kClose, big_endian(1000, 2));
        close(*client, CloseCode::kNormal);
      }
    });
    sweep(R"(
        topics_are_named {in_two_cases|as_a_prefix|at_length|like_routes}
        connects_to c page
        connects_to d echo
        joins_with_no_snapshot a x
        joins_with_no_snapshot b y
        says a text 3
        says a letters_as_binary 3
        says b text 3
        says d text 3
        hangs_up a
        says b text 3)");
    sweep(R"(
        joins_with_no_snapshot a x
        joins_with_no_snapshot b x
        {says_much a text 70000|says_much b binary 1048576|sends_close a behind_a_message}
        says b text 3)");
    sweep(R"(
        crowd_joins 300 x
        joins_with_no_snapshot a x
        says a text 3
        of_all_clients_one_hangs_up_in_every {1|2}
        joins_with_no_snapshot b x
        says b text 3)");
    part("snapshots");
    on("asks_for" NAME " x|y alone|with_a_message", kOutside, 4,
       [this](const Step& s) { connect(s[0], s[1], s[2] != "alone"); });
    on("snapshot_is_read x|y text|text|binary|empty|missing|fails|fails_otherwise|unchanged|"
       "nul_and_text|nul_and_binary|half_a_letter",
       kOutside, 4, [this](const Step& s) { end_read(file_of(s[0]), s[1]); });
    // That many bytes of text come first.
    on("long_snapshot_is_read x|y text|binary|half_a_letter 1..1100000", kOutside, 1,
       [this](const Step& s) { end_read(file_of(s[0]), s[1], s.size(2)); });
    sweep(R"(
        asks_for a x with_a_message
        long_snapshot_is_read x {text|binary|half_a_letter} {70000|1100000})");
    sweep(R"(
        asks_for a x alone
        snapshot_is_read x {unchanged|nul_and_text|nul_and_binary|fails}
        asks_for b x with_a_message
        snapshot_is_read x {unchanged|binary|missing})");
    sweep(R"(
        crowd_joins 300 x
        {of_all_clients_one_hangs_up_in_every 2|}
        asks_for a x with_a_message
        snapshot_is_read x {text|fails})");
    part("beats_and_shutdown");
    on("sleep 100|200|300|500", kOutside, 3, [this](const Step& s) {
      for (long left = s.number(0); left > 0; left -= 100) {
        pass();
      }
    });
    on("idles_and_then_asks_for" NAME " x|y", kOutside, 3, [this](const Step& s) {
      if (Client* client = admit(s[0])) {
        pass();
        pass();
        request(*client, s[1], false);
      }
    });
    on("answers_pings" NAME, kOutside, 3, [this](const Step& s) {
      if (Client* client = named_[s[0]]) {
        client->answers = true;
      }
    });
    on("shut_down", kOutside, 1, [this](const Step&) { shut_down(); });
    sweep(R"(
        crowd_joins 300 x
        {joins_with_no_snapshot a x;        answers_pings a|}
        {shut_down|sleep 500}
        sleep 500)");
  }

 private:
  enum class State : std::uint8_t { kSilent, kAsking, kOpen, kClosing, kGone };
  using enum State;

  struct Client {
    std::string name;
    Fd socket;
    Time deadline;
    State state = kSilent;
    std::string file;  // that it has asked for
    std::string unsent;
    Transcript transcript{};
    int far_end = -1;
    bool joined = false;
    bool spoke_early = false;
    bool answers = false;
    bool pinged = false;
  };

  struct Read {
    Time deadline;
    Deliver deliver;
    std::vector<Client*> waiting;
  };

  void name_topics(const std::string& how) {
    const std::string stem(99, 'n');
    const std::map<std::string, std::pair<std::string, std::string>> names{
        {"in_two_cases", {"news", "News"}},
        {"as_a_prefix", {"news", "news.1"}},
        {"at_length", {stem + "1", stem + "2"}},
        {"like_routes", {"index.html", "echo"}}};
    topics_ = clients_.empty() ? names.at(how) : topics_;
  }

  [[nodiscard]] std::string topic_of(const std::string& letter) const {
    return letter == "x" ? topics_.first : topics_.second;
  }

  [[nodiscard]] std::string file_of(const std::string& letter) const {
    return "topics/" + topic_of(letter);
  }

  // A few megabytes are enough for a sequence.
  bool can_afford(std::size_t size, std::size_t copies) {
    const bool can = size * copies <= allowance_;
    allowance_ -= can ? size * copies : 0;
    return can;
  }

  Client* admit(const std::string& name) {
    if (has_shut_down_) {
      return nullptr;  // Nothing is promised of a client that comes after that.
    }
    SocketPair pair = nonblocking_pair();
    Client& client =
        clients_.emplace_back("Client " + name, std::move(pair.client), clock.now() + kHandshake);
    named_[name] = &client;
    client.far_end = pair.server.get();
    gateway_.admit(std::move(pair.server));
    return &client;
  }

  void connect(const std::string& name, const std::string& route, bool speaks) {
    if (Client* client = admit(name)) {
      request(*client, route, speaks);
    }
  }

  void request(Client& client, const std::string& route, bool speaks) {
    if (route == "echo") {
      put(client.socket, upgrade("/echo"));
      open(client);
    } else if (route == "page" || route.size() == 1) {
      client.file = route == "page" ? "index.html" : file_of(route);
      const std::string head = route == "page" ? get("/") : upgrade("/topic/" + topic_of(route));
      put(client.socket, head + (speaks ? frame(kText, client.name) : ""));
      client.spoke_early = speaks;
      client.state = kAsking;
      Read& read = reads_.try_emplace(client.file, clock.now() + kHandshake).first->second;
      read.waiting.push_back(&client);
    } else if (route != "nothing") {
      put(client.socket,
          route == "plain_echo"
              ? get("/echo")
              : (route == "plain_topic" ? get("/topic/x")
                                        : upgrade(route == "other" ? "/topic/.x" : "/")));
      respond(client, 404, "");
    }
  }

  static void open(Client& client) {
    client.transcript.owe("the response with status 101", upgrade_response(kKey));
    client.state = kOpen;
  }

  void begin_closing(Client& client) {
    client.state = kClosing;
    client.deadline = clock.now() + kClosingTime;
  }

  void respond(Client& client, int status, const std::string& body) {
    status == 200 ? client.transcript.owe("the page", http_response(status, body))
                  : client.transcript.owe_refusal(status);
    begin_closing(client);
  }

  void close(Client& client, CloseCode code) {
    client.transcript.owe("a Close frame with code " + std::to_string(std::to_underlying(code)),
                          encode_close(code));
    begin_closing(client);
  }

  void publish(const Client& sender, Opcode kind, const std::string& payload) {
    for (Client& each : clients_) {
      if (each.state == kOpen &&
          (&each == &sender || (sender.joined && each.file == sender.file))) {
        each.transcript.owe("a message from " + sender.name, encode_frame(kind, payload));
      }
    }
  }

  void say(Client* client, const std::string& kind, std::size_t size) {
    if (client != nullptr && client->state == kOpen) {
      const std::string payload = kind == "binary" ? some_bytes(size) : std::string(size, 't');
      client->unsent += long_frame(kind == "text" ? kText : kBinary, payload);
      client->pinged = false;
      publish(*client, kind == "text" ? Opcode::kText : Opcode::kBinary, payload);
    }
  }

  // One that is asking is paused, so the server finds out only when it answers.
  static void hang_up(Client* client) {
    if (client != nullptr && (client->state != kAsking || !client->spoke_early)) {
      client->socket.close();
      client->state = client->state == kAsking ? kAsking : kGone;
    }
  }

  // Its letters have three bytes, so one lies across each power of two.
  std::string content_of(const std::string& how, std::size_t padding) {
    std::string content = "\u20ac";
    while (content.size() < padding) {
      content += content;
    }
    content.resize(padding - padding % 3);
    if (how == "empty" || how == "unchanged") {
      return how == "empty" ? "" : "the same";
    }
    content += std::to_string(++versions_);
    content.append(how.starts_with("nul") ? 1 : 0, '\0');
    return content +
           (how.ends_with("text") ? "\u00e9" : (how.ends_with("binary") ? "\xff" : "\xc3"));
  }

  void end_read(const std::string& file, const std::string& how, std::size_t padding = 0) {
    auto found = reads_.extract(file);
    if (found.empty()) {
      return;
    }
    const bool exists = how != "missing" && !how.starts_with("fails");
    const bool is_binary = how.ends_with("binary") || how == "half_a_letter";
    const std::string content =
        content_of(how, can_afford(padding, found.mapped().waiting.size()) ? padding : 0);
    for (Client* each : found.mapped().waiting) {
      if (each->state != kAsking) {
        continue;
      }
      if (how.starts_with("fails") || file == "index.html") {
        respond(*each, exists ? 200 : (how == "missing" ? 404 : 503), content);
      } else {
        open(*each);
        each->joined = true;
        if (exists) {
          each->transcript.owe("the snapshot",
                               encode_frame(is_binary ? Opcode::kBinary : Opcode::kText, content));
        }
      }
      each->state = each->socket ? each->state : kGone;
    }
    for (const Client* each : found.mapped().waiting) {
      if (each->state == kOpen && each->spoke_early) {
        publish(*each, Opcode::kText, each->name);
      }
    }
    const std::errc error =
        how == "missing" ? std::errc::no_such_file_or_directory : std::errc::permission_denied;
    found.mapped().deliver(exists ? Answer(content)
                                  : std::unexpected(how == "fails_otherwise"
                                                        ? std::make_exception_ptr(Thrown())
                                                        : std::make_exception_ptr(std::system_error(
                                                              std::make_error_code(error)))));
  }

  static bool is_asking(const Client* client) { return client->state == kAsking; }

  void pass() {
    const Time then = clock.now() + milliseconds(100);
    for (const auto& [file, read] : std::map(reads_)) {
      // Which of two deadlines at one moment comes first is not promised, so no read times out
      // with a client waiting that has not met its own.
      if (read.deadline <= then &&
          std::any_of(read.waiting.begin() + 1, read.waiting.end(), is_asking)) {
        end_read(file, "text");
        verify();
      } else if (read.deadline <= then) {
        reads_.erase(file);
      }
    }
    sleep(100);
    for (Client& each : clients_) {
      if (each.state != kOpen && each.deadline <= then) {
        each.state = kGone;
      } else if (each.state == kOpen && (then - start_) % kHeartbeat == Duration::zero()) {
        each.state = std::exchange(each.pinged, !each.answers) ? kGone : kOpen;
        if (each.state == kOpen) {
          each.transcript.owe("a Ping", encode_frame(Opcode::kPing, ""));
          put(each.socket, each.answers ? frame(kPong) : "");
        }
      }
    }
    verify();
    for (const auto& [file, read] : std::map(reads_)) {
      // Nor is it promised whether a read that nobody waits for any more is shared.
      if (std::ranges::none_of(read.waiting, is_asking)) {
        end_read(file, "text");
        verify();
      }
    }
  }

  void shut_down() {
    has_shut_down_ = true;
    for (Client& each : clients_) {
      if (each.state == kOpen) {
        close(each, CloseCode::kGoingAway);
      } else if (each.state != kClosing) {
        each.state = kGone;
      }
    }
    gateway_.shut_down();
  }

  void loads(const std::string& file, Deliver deliver) {
    if (!reads_.contains(file) || reads_.at(file).deliver) {
      broke("It began to read " + file + ", which nobody has asked for, or which is being read.");
    }
    reads_.at(file).deliver = std::move(deliver);
  }

  [[nodiscard]] std::size_t unread_by_the_server() const {
    std::size_t count = 0;
    for (const auto& [name, client] : named_) {
      count += client != nullptr && client->state == kOpen && name.size() == 1
                   ? unread(client->far_end)
                   : 0;
    }
    return count;
  }

  void verify() override {
    for (std::size_t i = 0; i < clients_.size() / 8; ++i) {
      turn();  // One iteration need not serve all who are ready.
    }
    for (int quiet = 0; quiet < 3; ++quiet) {
      for (Client& each : clients_) {
        if (const std::size_t sent = each.unsent.empty() ? 0 : put(each.socket, each.unsent)) {
          each.unsent.erase(0, sent);
          quiet = 0;
        }
      }
      const std::size_t before = unread_by_the_server();
      turn();
      quiet = unread_by_the_server() == before ? quiet : 0;
      for (Client& each : clients_) {
        if (const std::string bytes = each.socket ? take(each.socket, SIZE_MAX) : "";
            !bytes.empty()) {
          each.transcript.receive(each.name, bytes);
          quiet = 0;
        }
      }
    }
    long present = 0;
    std::set<std::string> topics;
    for (Client& each : clients_) {
      if (each.socket) {
        if (each.transcript.outstanding() > 0) {
          broke(each.name + " did not get " + each.transcript.next() + ".");
        }
        if (const bool over = each.state >= kClosing; shows(each.socket.get(), POLLRDHUP) != over) {
          broke(each.name + (over ? " should have been closed or dropped by now."
                                  : " was closed or dropped, for no reason."));
        }
      }
      if (each.state == kGone) {
        each.socket.close();
      }
      present += each.state != kGone ? 1 : 0;
      if (each.joined && each.state != kGone) {
        topics.insert(each.file);
      }
    }
    for (const auto& [file, read] : reads_) {
      expect(static_cast<bool>(read.deliver),
             ("A client has asked for " + file + ", and no read has begun.").c_str());
    }
    expect_number("clients()", gateway_.clients(), present);
    expect_number("topics()", gateway_.topics(), topics.size());
  }

  void finish() override {
    for (const auto& [file, read] : std::map(reads_)) {
      end_read(file, "missing");
      verify();
    }
    for (Client& each : clients_) {
      hang_up(&each);
    }
    verify();
    expect(!is_alive(), "With no client and no read, it keeps the loop alive.");
  }

  static constexpr milliseconds kHandshake{300};
  static constexpr milliseconds kClosingTime{200};
  static constexpr milliseconds kHeartbeat{500};

  Time start_ = clock.now();
  std::deque<Client> clients_;
  std::map<std::string, Client*> named_;
  std::map<std::string, Read> reads_;  // that are out
  std::pair<std::string, std::string> topics_{"x", "y"};
  std::size_t allowance_ = 2'300'000;
  int versions_ = 0;
  bool has_shut_down_ = false;
  Gateway gateway_{
      {.loop = loop, .handshake = kHandshake, .closing = kClosingTime, .heartbeat = kHeartbeat},
      [this](const std::string& file, Deliver deliver) { loads(file, std::move(deliver)); }};
};

const Registered<GatewayModel> registered("Gateway");

}  // namespace
}  // namespace course::testing
