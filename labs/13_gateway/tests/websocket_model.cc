// The contract of WebSocket. Times are in milliseconds: 1000 for the handshake, and 300 for
// closing. What the client has `held` goes out with the next thing that it sends `now`. It reads
// only when a step says so.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "client_bytes.h"
#include "labs/common/grading/heap.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"
#include "transcript.h"
#include "websocket.h"
#include "websocket_sweeps.h"

#define WHEN " now|held"

namespace course::testing {
namespace {

using std::chrono::milliseconds;

class WebSocketModel : public Model, TurnedLoop {
 public:
  WebSocketModel() {
    effort(45, 1100);
    set_send_buffer(fd_, 16'000);
    part("handshake");
    on("client_sends_head upgrade|plain|bad" WHEN, kOutside, 3,
       [this](const Step& s) { send_head(s[0], s[1]); });
    on("client_sends_some_of_what_is_held 1..200", kOutside, 2,
       [this](const Step& s) { released_ = std::min(released_ + s.size(0), said_.size()); });
    on("client_reads_all", kOutside, 2, [this](const Step&) { read_all(); });
    on("client_half_closes", kOutside, 1, [this](const Step&) { hang_up(false); });
    on("client_closes", kOutside, 1, [this](const Step&) { hang_up(true); });
    on("in_the_next on_request|on_message|on_closed ...", kOutside, 3,
       [this](const Step& s) { bodies_[s[0]] = &s; });
    on("accept", kAnywhere, 3, [this](const Step&) { accept(); });
    on("respond 0..200000", kAnywhere, 1, [this](const Step& s) { respond(s.size(0)); });
    part("handshake_limits");
    on("client_sends_head_of_size 8191..8194" WHEN, kOutside, 1,
       [this](const Step& s) { send_head(s[0], s[1]); });
    on("sleep 1|299|300|700|999|1000", kOutside, 2, [this](const Step& s) { pass(s.number(0)); });
    part("messages");
    on("client_is_accepted", kFirst, 3, [this](const Step&) {
      send_head("upgrade", "now");
      settle();
      accept();
    });
    on("client_sends_message text|binary 0..70000" WHEN, kOutside, 4,
       [this](const Step& s) { send_data(s[0], s.size(1), true, s[2]); });
    on("client_sends_ping 0..125" WHEN, kOutside | kRepeated, 3, [this](const Step& s) {
      const std::string payload = some_bytes(s.size(0));
      say(frame(kPing, payload), {.effect = kAnswer, .payload = payload}, s[1]);
    });
    on("client_sends_pong 0..125" WHEN, kOutside, 1,
       [this](const Step& s) { say(frame(kPong, some_bytes(s.size(0))), {}, s[1]); });
    on("send 0..200000", kAnywhere, 3, [this](const Step& s) { send(s.size(0)); });
    on("client_reads 1..100000", kOutside, 1, [this](const Step& s) { read(s.size(0)); });
    part("fragments");
    // It begins a message of this kind, unless one has begun.
    on("client_sends_fragment text|binary 0..70000" WHEN, kOutside, 3,
       [this](const Step& s) { send_data(s[0], s.size(1), false, s[2]); });
    on("client_sends_last_fragment 0..300" WHEN, kOutside, 3,
       [this](const Step& s) { send_data("", s.size(0), true, s[1]); });
    on("client_sends_tiny message|fragment|empty_fragment" WHEN, kOutside | kRepeated, 1,
       [this](const Step& s) {
         send_data("binary", s[0] == "empty_fragment" ? 0 : 1, s[0] == "message", s[1]);
       });
    part("bad_frames");
    on("client_sends_bad_frame "
       "out_of_order|out_of_order_and_empty|unmasked|reserved_bit|unknown_opcode|long_ping|"
       "fragmented_ping|not_utf8|one_byte_too_long|huge" WHEN,
       kOutside, 1, [this](const Step& s) { send_bad_frame(s[0], s[1]); });
    on("client_makes_its_message_the_longest", kOutside, 1, [this](const Step&) {
      if (!std::exchange(was_large_, true)) {
        send_data("binary", WebSocket::kLongestMessage - message_.size(), false, "now");
      }
    });
    part("closing");
    on("close 1000|1001", kAnywhere, 1,
       [this](const Step& s) { close(static_cast<CloseCode>(s.number(0))); });
    on("client_sends_close 1000|1001|3000|999|no_code" WHEN, kOutside, 1, [this](const Step& s) {
      const std::string payload = s[0] == "no_code" ? "" : big_endian(s.number(0), 2) + "bye";
      say(frame(kClose, payload), {.effect = kEnd, .code = answer_to_close(payload)}, s[1]);
    });
    on("client_floods_it_while_closing", kOutside, 1, [this](const Step&) { flood(); });
    part("slow_clients");
    on("send_until_queued 65535|65536|4194303|4194304|4194305", kAnywhere, 1,
       [this](const Step& s) { send_until_queued(s.size(0)); });
    on("client_falls_behind_and_is_paused", kOutside, 3, [this](const Step&) {
      send_until_queued(70'000);
      say(frame(kPong), {}, "now");
    });
    part("heartbeat");
    on("heartbeat", kAnywhere, 4, [this](const Step&) { heartbeat(); });
    for (const auto& [check, pattern] : kWebSocketSweeps) {
      part(check);
      sweep(pattern);
    }
  }

 private:
  enum class State : std::uint8_t { kReading, kAsking, kOpen, kClosing, kDropped };
  enum class Effect : std::uint8_t { kNothing, kAsk, kRefuse, kMessage, kAnswer, kEnd };
  using enum State;
  using enum Effect;

  // What follows once the server has read so far.
  struct Consequence {
    Effect effect = kNothing;
    std::string payload{};  // NOLINT(*-redundant-member-init): so that it may be left out
    Opcode kind = Opcode::kBinary;
    CloseCode code = CloseCode::kNormal;
    std::size_t after = 0;
  };

  struct Subject final : WebSocket {
    Subject(WebSocketModel& model, Fd socket)
        : WebSocket(model.setting_, std::move(socket)), model(model) {}
    void on_request(const Request& request) override { model.on_request(request); }
    void on_message(Opcode kind, std::string_view payload) override {
      model.on_message(kind, payload);
    }
    void on_closed() override { model.on_closed(); }
    WebSocketModel& model;
  };

  // The client

  void say(const std::string& bytes, Consequence what, const std::string& when,
           std::size_t needless = 0) {
    if (!has_hung_up_ && (has_sent_head_ || what.effect == kAsk || what.effect == kRefuse)) {
      has_sent_head_ = true;
      said_ += bytes;
      what.after = said_.size() - needless;
      consequences_.push_back(std::move(what));
      released_ = when == "now" ? said_.size() : released_;
    }
  }

  void send_head(const std::string& kind, const std::string& when) {
    if (has_sent_head_) {
      return;
    }
    std::string head =
        kind == "plain" ? get("/a")
                        : (kind == "bad" ? "PUT /a HTTP/1.1\r\nHost: test\r\n\r\n" : upgrade("/a"));
    if (kind.starts_with('8')) {
      head.insert(head.size() - 2,
                  "X: " + std::string(std::stoul(kind) - head.size() - 5, 'x') + "\r\n");
    }
    if (head.size() > WebSocket::kLongestHead) {
      // It may be refused at the limit, or one byte past it; so that byte is never held.
      return say(head, {.effect = kRefuse, .payload = http_response(431)}, "now",
                 head.size() - WebSocket::kLongestHead);
    }
    const auto request = parse_request(head);
    say(head,
        request ? Consequence{.effect = kAsk, .payload = request->key}
                : Consequence{.effect = kRefuse, .payload = http_response(request.error())},
        when);
  }

  // Text is letters of two bytes, so a fragment of an odd size ends inside one.
  void send_data(const std::string& kind, std::size_t size, bool final, const std::string& when) {
    const bool continues = !kind_.empty();
    if (!has_sent_head_ || (continues ? final && !kind.empty() : kind.empty()) ||
        message_.size() + size > WebSocket::kLongestMessage) {
      return;
    }
    kind_ = continues ? kind_ : kind;
    const bool is_text = kind_ == "text";
    const bool is_odd = (message_.size() + size) % 2 == 1;
    std::string payload = is_text ? letters().substr(message_.size() % 2, size) : some_bytes(size);
    if (is_text && final && is_odd && size > 0) {
      payload.back() = 'x';
    }
    message_ += payload;
    const unsigned first =
        (continues ? kRest : (is_text ? kText : kBinary)) & (final ? 0xffU : kMore);
    Consequence what;
    if (final) {
      what = {.effect = is_text && is_odd && size == 0 ? kEnd : kMessage,
              .payload = std::exchange(message_, {}),
              .kind = is_text ? Opcode::kText : Opcode::kBinary,
              .code = CloseCode::kNotUtf8};
      kind_.clear();
    }
    say(size > 300 ? long_frame(first, payload) : frame(first, payload), std::move(what), when);
  }

  static const std::string& letters() {
    static const std::string all = [] {
      std::string text = "\u00e9\u03bb\u044f";
      while (text.size() <= WebSocket::kLongestMessage) {
        text += text;
      }
      return text;
    }();
    return all;
  }

  void send_bad_frame(const std::string& how, const std::string& when) {
    const unsigned in_order = kind_.empty() ? kBinary : kRest;
    const unsigned out_of_order = kind_.empty() ? kRest : kBinary;
    const std::size_t room = WebSocket::kLongestMessage - message_.size();
    if (how == "not_utf8") {
      return kind_.empty()
                 ? say(frame(kText, "\xc3"), {.effect = kEnd, .code = CloseCode::kNotUtf8}, when)
                 : void();
    }
    // Only a header is sent, since that is enough to judge it by.
    const std::map<std::string, std::string> headers{
        {"out_of_order", header(out_of_order, room > 0 ? 1 : 0)},
        {"out_of_order_and_empty", header(out_of_order & kMore, 0)},
        {"unmasked", big_endian(kPing, 1) + '\0'},
        {"reserved_bit", header(kPing | 0x40U, 1)},
        {"unknown_opcode", header(0x8b, 1)},
        {"long_ping", header(kPing, 126)},
        {"fragmented_ping", header(kPing & kMore, 0)},
        {"one_byte_too_long", header(in_order & (when == "now" ? 0xffU : kMore), room + 1)},
        {"huge", header(in_order, 1ULL << 32U)}};
    const bool too_big = how == "one_byte_too_long" || how == "huge";
    say(headers.at(how),
        {.effect = kEnd, .code = too_big ? CloseCode::kTooBig : CloseCode::kProtocolError}, when);
  }

  void flood() {
    if (state_ != kClosing || has_hung_up_ || std::exchange(was_large_, true)) {
      return;
    }
    const std::string bytes = some_bytes(100'000);
    const long before = bytes_in_use();
    for (int i = 0; i < 5; ++i) {
      put(client_, bytes);
      for (int turns = 0; turns < 1000 && unread(fd_) > 0; ++turns) {
        turn();
      }
    }
    expect(bytes_in_use() - before < 250'000,
           "It keeps the bytes that come after its last words, and should ignore them.");
  }

  std::size_t read(std::size_t most) {
    const std::string bytes = take(client_, most);
    transcript_.receive("The client", bytes);
    if (!bytes.empty()) {
      must_pause_ = false;
      may_be_spared_ = true;
    }
    return bytes.size();
  }

  void read_all() {
    do {
      settle();
    } while (read(SIZE_MAX) > 0);
  }

  void hang_up(bool wholly) {
    has_hung_up_ = true;
    said_.resize(released_ = sent_);
    wholly ? client_.close() : void(::shutdown(client_.get(), SHUT_WR));
  }

  // The server's own calls

  template <typename Method>
  void call(Method method) {
    if (subject_) {
      in_a_method_ = true;
      method(*subject_);
      in_a_method_ = false;
    }
  }

  [[nodiscard]] std::size_t queued() const {
    return transcript_.outstanding() - std::min(transcript_.outstanding(), unread(client_.get()));
  }

  void last_words(const std::string& name, const std::string& bytes) {
    transcript_.owe(name, bytes);
    begin_closing();
  }

  void begin_closing() {
    state_ = kClosing;
    deadline_ = clock.now() + setting_.closing;
    may_be_spared_ = false;
  }

  [[nodiscard]] bool has_no_room_for(const std::string& bytes) const {
    return state_ == kOpen && client_ && queued() + bytes.size() > WebSocket::kMostQueued;
  }

  void owe_frame(const std::string& name, const std::string& bytes) {
    if (has_no_room_for(bytes)) {
      state_ = kDropped;
    } else if (state_ == kOpen) {
      transcript_.owe(name, bytes);
    }
  }

  // A Ping or a Pong need not go through send(). With no room, it may be queued or end in a drop.
  void owe_control_frame(const std::string& name, const std::string& bytes) {
    may_close_ = may_close_ || has_no_room_for(bytes);
    transcript_.owe(name, bytes);
  }

  void owe_close(CloseCode code) {
    last_words("a Close frame with code " + std::to_string(std::to_underlying(code)),
               encode_close(code));
  }

  void accept() {
    if (state_ == kAsking) {
      transcript_.owe("the response with status 101", upgrade_response(kKey));
      state_ = kOpen;
    }
    call([](WebSocket& it) { it.accept(kKey); });
  }

  void respond(std::size_t size) {
    const std::string response = http_response(200, std::string(size, 'p'));
    if (state_ == kAsking) {
      last_words("the response that was given to respond()", response);
    }
    call([&](WebSocket& it) { it.respond(response); });
  }

  // The header does not say whether an open WebSocket can still send once its client has
  // half-closed.
  [[nodiscard]] bool is_in_doubt() const { return state_ == kOpen && has_hung_up_ && client_; }

  void send(std::size_t size) {
    if (is_in_doubt()) {
      return;
    }
    const std::string bytes = encode_frame(Opcode::kBinary, some_bytes(size));
    owe_frame("the binary message of " + std::to_string(size) + " bytes that was given to send()",
              bytes);
    call([&](WebSocket& it) { it.send(bytes); });
  }

  void send_until_queued(std::size_t goal) {
    if (state_ != kOpen || !client_ || (goal > 70'000 && std::exchange(was_large_, true))) {
      return;
    }
    if (queued() == 0) {
      send(60'000);  // more than the socket holds
    }
    if (const std::size_t left = goal - std::min(goal, queued()); left > 200 && state_ == kOpen) {
      send(left - (left > 65'545 ? 10 : 4));
    }
  }

  void close(CloseCode code) {
    if (is_in_doubt()) {
      return;
    }
    if (state_ == kOpen) {
      owe_close(code);
    } else if (state_ != kClosing) {
      state_ = kDropped;
    }
    call([&](WebSocket& it) { it.close(code); });
  }

  void heartbeat() {
    const bool is_silent = pinged_ && heard_up_to_ == consumed();
    if (is_in_doubt() || (state_ == kOpen && is_silent && may_be_spared_)) {
      return;  // The header allows two outcomes.
    }
    if (state_ == kOpen && is_silent) {
      state_ = kDropped;
    } else if (state_ == kOpen) {
      owe_control_frame("a Ping", encode_frame(Opcode::kPing, ""));
      pinged_ = true;
      heard_up_to_ = consumed();
      may_be_spared_ = must_pause_ = false;
      must_read_ = !in_a_hook_ && (unread(fd_) > 0 || sent_ < released_);
    }
    call([](WebSocket& it) { it.heartbeat(); });
  }

  void pass(long ms) {
    sleep(ms);
    if (state_ != kOpen && clock.now() >= deadline_ && subject_) {
      if (state_ == kClosing && std::exchange(may_be_spared_, false)) {
        deadline_ = clock.now() + 2 * setting_.closing;  // Its periods need not end when ours do.
        may_close_ = true;
      } else {
        state_ = kDropped;
      }
    }
  }

  // What follows from the bytes that the server has read

  [[nodiscard]] std::size_t consumed() {
    return consumed_ = ::fcntl(fd_, F_GETFD) < 0 ? consumed_ : sent_ - unread(fd_);
  }

  // Goes on to the first that calls for a hook, if there is one.
  const Consequence* advance() {
    const std::size_t reached = consumed();
    for (; !consequences_.empty() && consequences_.front().after <= reached &&
           (state_ == kReading || state_ == kOpen);
         consequences_.pop_front()) {
      const Consequence& next = consequences_.front();
      took_a_frame_ = state_ == kOpen;
      if (next.effect == kAsk || next.effect == kMessage) {
        return &next;
      }
      if (next.effect == kRefuse) {
        transcript_.owe_refusal(std::stoi(next.payload.substr(9, 3)));
        begin_closing();
      } else if (next.effect == kAnswer) {
        owe_control_frame(
            "the Pong for a Ping of " + std::to_string(next.payload.size()) + " bytes",
            encode_frame(Opcode::kPong, next.payload));
      } else if (next.effect == kEnd) {
        owe_close(next.code);
      }
    }
    return nullptr;
  }

  Consequence hooked(const std::string& hook, Effect effect) {
    ++progress_;
    expect(!in_a_method_, "A hook was called from inside one of its methods.");
    const Consequence* next = advance();
    if (next == nullptr || next->effect != effect) {
      broke(hook + " was called " +
            (state_ >= kClosing ? "after it had begun to close."
                                : "when nothing whole had come for it."));
    }
    Consequence taken = std::move(consequences_.front());
    consequences_.pop_front();
    return taken;
  }

  void play_hook(const std::string& hook) {
    if (const Step* step = std::exchange(bodies_[hook], nullptr)) {
      in_a_hook_ = true;
      play_body(*step);
      in_a_hook_ = false;
    }
  }

  void on_request(const Request& request) {
    expect(hooked("on_request", kAsk).payload == request.key && request.path == "/a",
           "on_request got another request than was sent.");
    state_ = kAsking;
    asked_at_ = consumed();
    play_hook("on_request");
  }

  void on_message(Opcode kind, std::string_view payload) {
    const Consequence wanted = hooked("on_message", kMessage);
    expect(kind == wanted.kind, "on_message got another kind than the message's first frame had.");
    expect_bytes("The message that on_message got", payload, wanted.payload);
    play_hook("on_message");
  }

  void on_closed() {
    expect(!in_a_method_, "on_closed was called from inside one of its methods.");
    expect(::fcntl(fd_, F_GETFD) < 0, "on_closed was called with the socket still open.");
    consumed_ = sent_;  // It may have read all of that, and can no longer be asked.
    advance();
    const bool is_overdue = state_ != kOpen && clock.now() >= deadline_;
    if (state_ != kDropped && !is_overdue && !may_close_ && client_) {
      expect(has_hung_up_,
             "It dropped a client that had done nothing to deserve it, or before its time.");
      expect(state_ != kAsking,
             "It closed at the client's half-close, with the request not yet answered.");
      expect(state_ != kClosing || queued() == 0,
             "It closed at the client's half-close, with its last words unsent.");
    }
    state_ = kDropped;
    play_hook("on_closed");
    subject_.reset();
  }

  void settle() {
    for (std::size_t quiet = 0, last = SIZE_MAX; quiet < 2;) {
      sent_ += sent_ < released_
                   ? put(client_, std::string_view(said_).substr(sent_, released_ - sent_))
                   : 0;
      const std::size_t before = consumed();
      const bool was_paused = must_pause_ && state_ == kOpen && client_;
      const bool was_behind = subject_ && client_ && queued() > 0;
      const std::size_t in_socket = unread(client_.get());
      turn();
      if (const Consequence* left = advance(); left != nullptr && client_) {
        broke(left->effect == kAsk
                  ? "It has read a whole head, and on_request was not called."
                  : "It has read all of a message of " + std::to_string(left->payload.size()) +
                        " bytes, and on_message was not called.");
      }
      expect(!was_paused || consumed() == before || !covers("slow_clients"),
             "It went on reading from a client for which kHighWater or more is queued.");
      const bool is_behind = client_ && state_ == kOpen && queued() >= TcpStream::kHighWater;
      const bool may_have_drained = was_behind && unread(client_.get()) != in_socket;
      must_pause_ = std::exchange(took_a_frame_, false)
                        ? is_behind && !may_have_drained && !must_read_
                        : must_pause_;
      may_pause_ = is_behind || (may_pause_ && client_ && queued() > 0);
      must_read_ = must_read_ && consumed() == before;
      const std::size_t now = progress_ + sent_ + consumed() + unread(client_.get());
      quiet = now == std::exchange(last, now) ? quiet + 1 : 0;
    }
  }

  void verify() override {
    settle();
    if (state_ == kClosing && !std::exchange(has_spoken_last_, true)) {
      say(frame(kPong), {}, "now");  // It must go on reading.
      settle();
    }
    if (!subject_) {
      return;
    }
    expect(state_ != kDropped,
           "It should have dropped the client by now, and on_closed was not called.");
    if (state_ == kAsking) {
      return expect(consumed() == asked_at_,
                    "It went on reading while the request waited for its answer.");
    }
    expect(client_ || may_pause_, "The client has gone, and on_closed was not called.");
    expect(unread(fd_) == 0 || (state_ == kOpen && may_pause_ && !must_read_),
           must_read_ ? "heartbeat() did not resume a client that was paused."
                      : "It has stopped reading, with bytes unread.");
    if (client_ && queued() > 0) {
      expect(!shows(fd_, POLLOUT) || (has_hung_up_ && state_ != kClosing),
             ("The client was not sent all that it is owed, which ends with or follows " +
              transcript_.next() + ".")
                 .c_str());
    } else if (client_) {
      expect(!has_hung_up_, "The client has hung up, and on_closed was not called.");
      expect_truth("Whether it has shut down its sending side", shows(client_.get(), POLLRDHUP),
                   state_ == kClosing);
    }
  }

  void finish() override {
    released_ = said_.size();
    verify();
    if (client_) {
      read_all();
      verify();
    }
    accept();
    hang_up(true);
    settle();
    expect(!subject_, "The client has gone, and on_closed was not called.");
    expect(!is_alive(), "It has closed, and has left a timer behind.");
  }

  Setting setting_{.loop = loop, .handshake = milliseconds(1000), .closing = milliseconds(300)};
  SocketPair pair_ = nonblocking_pair();
  Fd& client_ = pair_.client;
  int fd_ = pair_.server.get();
  State state_ = kReading;
  Time deadline_ = clock.now() + setting_.handshake;
  Transcript transcript_;
  std::deque<Consequence> consequences_;
  std::map<std::string, const Step*> bodies_;
  std::string said_;  // by the client. The five counts are places in it.
  std::size_t released_ = 0;
  std::size_t sent_ = 0;
  std::size_t consumed_ = 0;
  std::size_t asked_at_ = 0;
  std::size_t heard_up_to_ = 0;  // at the last Ping
  std::string kind_;             // of the message that the client has begun
  std::string message_;
  std::size_t progress_ = 0;
  bool has_sent_head_ = false;
  bool has_hung_up_ = false;
  bool has_spoken_last_ = false;
  bool was_large_ = false;  // One step of megabytes is enough for a sequence.
  bool in_a_method_ = false;
  bool in_a_hook_ = false;
  bool took_a_frame_ = false;
  bool pinged_ = false;
  bool may_pause_ = false;
  bool must_pause_ = false;
  bool must_read_ = false;
  bool may_be_spared_ = false;  // It has read since its deadline began.
  bool may_close_ = false;
  std::unique_ptr<Subject> subject_ = std::make_unique<Subject>(*this, std::move(pair_.server));
};

const Registered<WebSocketModel> registered("WebSocket");

}  // namespace
}  // namespace course::testing
