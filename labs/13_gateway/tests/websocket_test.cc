#include "websocket.h"

#include <doctest/doctest.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "wire.h"

#include "labs/common/testing/likely.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

// One WebSocket. `log` has its hooks' calls, and `client.heard()` what it has sent.
struct Connected : SteppedLoop {
  struct Socket final : WebSocket {
    explicit Socket(Connected& owner)
        : WebSocket(owner.setting, owner.client.server_end()), test(owner) {}

    void on_request(const Request& request) override { test.note("request:" + request.path); }
    void on_message(Opcode kind, std::string_view payload) override {
      test.note((kind == Opcode::kText ? "text:" : "binary:") + shown(payload));
      test.afterwards(payload);
    }
    void on_closed() override {
      test.note("closed");
      test.owned.reset();
    }

    Connected& test;
  };

  WebSocket& socket() {
    REQUIRE_MESSAGE(owned != nullptr, "on_closed() came too soon: ", log);
    return *owned;
  }

  Setting setting{.loop = loop, .handshake = 1000ms, .closing = 200ms};
  Wire client{*this};
  std::unique_ptr<Socket> owned = std::make_unique<Socket>(*this);
  std::function<void(std::string_view)> afterwards = [](std::string_view) {};
};

struct Open : Connected {
  Open() {
    client.say(upgrade("/"));
    socket().accept(kKey);
    REQUIRE(client.heard() == "101");
    log.clear();
  }
};

std::string head_of(std::size_t size) {
  return get("/", "X: " + std::string(size - get("/", "X: \r\n").size(), 'x') + "\r\n");
}

TEST_SUITE("handshake") {
  TEST_CASE_FIXTURE(Connected, "a request is answered with respond(), and the client hangs up") {
    client.say(get("/page"));
    REQUIRE(log == "request:/page");
    REQUIRE(client.heard() == "");
    socket().respond(http_response(200, "hello"));
    REQUIRE(client.heard() == "200:hello end");
    likely("paused_after_last_words",
           "The stream is left paused after its last words, so it never sees the client hang up.");
    client.hang_up();
    REQUIRE(log == "request:/page closed");
    likely(
        "timer_after_on_closed",
        "The timer is left running. Clear it before on_closed(), which may destroy the WebSocket.");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(Connected, "a head comes one byte at a time, and is accepted") {
    likely(
        "split_head",
        "The end of the head is missed when a read ends inside it. Search all that you have kept.");
    client.say_bytewise(upgrade("/echo"));
    REQUIRE(log == "request:/echo");
    socket().accept(kKey);
    REQUIRE(client.heard() == "101");
    REQUIRE(client.raw.contains("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"));
  }

  TEST_CASE_FIXTURE(Connected, "a client half-closes while it waits for its answer") {
    likely("reads_while_asking",
           "The stream goes on reading while it waits for its answer, so it meets the end of its "
           "input and ends itself.");
    client.say(get("/"));
    client.half_close();
    socket().respond(http_response(200, "late"));
    REQUIRE(client.heard() == "200:late end");
    likely("not_reading_after_last_words",
           "The stream does not read again after its last words, so it does not see the client "
           "hang up.");
    REQUIRE(log == "request:/ closed");
  }

  TEST_CASE_FIXTURE(Connected, "a second request, and a second answer, are ignored") {
    likely("wrong_state",
           "A method acts in a state that is not its own. It should do nothing there.");
    socket().respond(http_response(500));
    client.say(get("/a") + get("/b"));
    socket().respond(http_response(404));
    socket().respond(http_response(200));
    socket().accept(kKey);
    client.say(get("/c"));
    REQUIRE(client.heard() == "404 end");
    REQUIRE(log == "request:/a");
  }

  TEST_CASE("a bad head is refused with the status that parse_request() gives") {
    likely(
        "A bad head is not answered with the status that parse_request() gives, or the stream is "
        "not ended after that.");
    for (const auto& [head, status] : {std::pair<std::string, std::string>{"hello\r\n\r\n", "400"},
                                       {"POST / HTTP/1.1\r\n\r\n", "405"},
                                       {upgrade("/", "8"), "426"}}) {
      Connected test;
      test.client.say(head);
      REQUIRE(test.client.heard() == status + " end");
      REQUIRE(test.log == "");
    }
  }

  TEST_CASE_FIXTURE(Connected, "a client leaves in the middle of its head") {
    likely(
        "When the stream closes during the handshake, on_closed() is not called or the timer is "
        "left running.");
    client.say("GET / HT");
    client.hang_up();
    REQUIRE(log == "closed");
    REQUIRE(has_nothing_left());
  }
}

TEST_SUITE("handshake_limits") {
  TEST_CASE_FIXTURE(Connected, "a head of exactly kLongestHead has more bytes behind it") {
    likely(
        "head_limit",
        "The limit counts bytes that follow the head, or refuses a head of exactly kLongestHead.");
    client.say(head_of(WebSocket::kLongestHead) + "more");
    REQUIRE(log == "request:/");
  }

  TEST_CASE("a head is one byte too long, or never ends") {
    likely("unfinished_head_limit",
           "A head that is over kLongestHead is not refused. Refuse it whether or not its end has "
           "come.");
    for (const std::string& head :
         {head_of(WebSocket::kLongestHead + 1), std::string(WebSocket::kLongestHead + 1, 'x')}) {
      Connected test;
      test.client.say(head);
      REQUIRE(test.client.heard() == "431 end");
      REQUIRE(test.log == "");
    }
  }

  TEST_CASE_FIXTURE(Connected, "a client says nothing") {
    sleep(999ms);
    REQUIRE(log == "");
    sleep(2ms);
    REQUIRE(log == "closed");
    REQUIRE(client.heard() == "end");
  }

  TEST_CASE_FIXTURE(Connected, "a client sends a byte every 300 ms") {
    likely("handshake_deadline_renewed",
           "Each byte renews the handshake's deadline. There is one for the whole handshake.");
    for (const char* byte : {"G", "E", "T", " "}) {
      client.say(byte);
      sleep(300ms);
    }
    REQUIRE(log == "closed");
  }

  TEST_CASE_FIXTURE(Connected, "a request is never answered") {
    likely("deadline_cleared_early",
           "The deadline is cleared at on_request(). It holds until accept() or respond().");
    client.say(upgrade("/"));
    sleep(1001ms);
    REQUIRE(log == "request:/ closed");
  }

  TEST_CASE_FIXTURE(Open, "an accepted client outlives the deadline") {
    likely("handshake_timer_kept", "accept() does not clear the handshake's timer.");
    sleep(1h);
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(Connected, "a client has its response late, and never hangs up") {
    likely("respond_timer",
           "respond() does not replace the handshake's timer with one for `setting.closing`.");
    client.say(get("/"));
    sleep(900ms);
    socket().respond(http_response(404));
    sleep(199ms);
    REQUIRE(log == "request:/");
    sleep(2ms);
    REQUIRE(log == "request:/ closed");
  }
}

TEST_SUITE("messages") {
  TEST_CASE_FIXTURE(Open, "messages go both ways") {
    likely(
        "A frame is not unmasked and handed on with its kind, an empty message is dropped, or "
        "send() sends nothing.");
    client.say(frame(kText, "hi"));
    client.say(frame(kBinary, "\xff"));
    client.say(frame(kText));
    REQUIRE(log == "text:hi binary:\xff text:");
    socket().send(encode_frame(Opcode::kText, "back"));
    REQUIRE(client.heard() == "text:back");
  }

  TEST_CASE_FIXTURE(Open, "one read has two frames, and part of a third") {
    likely(
        "read_is_not_a_frame",
        "A read is taken for one frame. Take every whole frame that is there, and keep the rest.");
    const std::string last = frame(kText, "three");
    client.say(frame(kText, "one") + frame(kText, "two") + last.substr(0, 8));
    REQUIRE(log == "text:one text:two");
    client.say(last.substr(8));
    REQUIRE(log == "text:one text:two text:three");
  }

  TEST_CASE_FIXTURE(Open, "frames come one byte at a time") {
    likely("partial_frame_consumed",
           "Part of a frame is consumed before its header and all its payload are there.");
    client.say_bytewise(frame(kBinary, pattern(130)) + frame(kText, "end"));
    REQUIRE(log == "binary:" + shown(pattern(130)) + " text:end");
  }

  TEST_CASE_FIXTURE(Connected, "a frame comes together with the head") {
    likely("frames_behind_head",
           "Frames that came with the head are left waiting, or are handled inside accept(). No "
           "later read may come to prompt you: use a tick.");
    client.say(upgrade("/") + frame(kText, "early"));
    socket().accept(kKey);
    note("accepted");
    turn();
    REQUIRE(log == "request:/ accepted text:early");
  }

  TEST_CASE_FIXTURE(Open, "a ping is answered with its own payload, and a pong is not") {
    likely(
        "A ping is not answered with its own payload, or a control frame is taken for a message.");
    client.say(frame(kPing, "a") + frame(kPong, "b") + frame(kPing));
    REQUIRE(client.heard() == "pong:a pong:");
    REQUIRE(log == "");
  }
}

TEST_SUITE("fragments") {
  TEST_CASE_FIXTURE(Open, "fragments make one message, of the first one's kind") {
    client.say(frame(kBinary & kMore, "a"));
    client.say(frame(kRest & kMore, "b"));
    REQUIRE(log == "");
    client.say(frame(kRest, "c"));
    client.say(frame(kText & kMore, "d") + frame(kRest, "e") + frame(kText, "f"));
    REQUIRE(log == "binary:abc text:de text:f");
  }

  TEST_CASE_FIXTURE(Open, "the first fragment is empty") {
    likely("empty_first_fragment",
           "A message whose first fragment is empty is not taken to have begun.");
    client.say(frame(kText & kMore));
    client.say(frame(kRest, "x"));
    REQUIRE(client.heard() == "");
    REQUIRE(log == "text:x");
  }

  TEST_CASE_FIXTURE(Open, "the last fragment is empty") {
    likely("empty_last_fragment", "A final frame with no payload does not end its message.");
    client.say(frame(kText & kMore, "x"));
    client.say(frame(kRest));
    REQUIRE(client.heard() == "");
    REQUIRE(log == "text:x");
  }

  TEST_CASE_FIXTURE(Open, "control frames come between fragments") {
    likely("control_between_fragments",
           "A control frame is not answered at once, or disturbs the unfinished message.");
    client.say(frame(kText & kMore, "a") + frame(kPing, "p"));
    REQUIRE(client.heard() == "pong:p");
    client.say(frame(kPong, "q") + frame(kRest, "b"));
    REQUIRE(log == "text:ab");
  }

  TEST_CASE_FIXTURE(Open, "a fragment ends inside a letter") {
    likely("utf8_per_fragment",
           "Each fragment is checked for UTF-8. It is the whole message that must be.");
    client.say(frame(kText & kMore, "\xe2\x82") + frame(kRest, "\xac"));
    REQUIRE(client.heard() == "");
    REQUIRE(log == "text:€");
  }

  TEST_CASE_FIXTURE(Open, "a message of exactly kLongestMessage has a ping inside it") {
    likely("message_limit",
           "The limit counts headers or control frames, or refuses a payload of exactly "
           "kLongestMessage.");
    const std::string whole(WebSocket::kLongestMessage, 'x');
    client.say(frame(kBinary & kMore, whole) + frame(kPing, "p") + frame(kRest));
    REQUIRE(client.heard() == "pong:p");
    REQUIRE(log == "binary:" + shown(whole));
  }
}

void expect_refusal(const std::string& what, const std::string& bytes, const std::string& code) {
  INFO("the client sent ", what);
  Open test;
  test.client.say(bytes + frame(kText, "after"));
  REQUIRE(test.client.heard() == "close:" + code + " end");
  REQUIRE_MESSAGE(test.log != "closed", "after last words, end() the stream and go on reading");
  REQUIRE(test.log == "");
}

TEST_SUITE("bad_frames") {
  TEST_CASE("an illegal header gets 1002") {
    likely(
        "An illegal header is not answered with Close 1002, or frames are still taken after it.");
    expect_refusal("a frame with no mask", "\x81\x01x", "1002");
    expect_refusal("a reserved bit", frame(kText | 0x40U, "x"), "1002");
    expect_refusal("an unknown opcode", frame(0x83), "1002");
    expect_refusal("a fragment of a ping", frame(kPing & kMore), "1002");
    expect_refusal("a long ping", frame(kPing, std::string(126, 'x')), "1002");
  }

  TEST_CASE("fragments out of order get 1002") {
    likely("continuation_rules",
           "A fragment that is out of order is accepted. A data frame is a continuation exactly "
           "when a message has begun.");
    expect_refusal("a continuation of nothing", frame(kRest, "x"), "1002");
    expect_refusal("a message inside another", frame(kText & kMore) + frame(kText, "x"), "1002");
  }

  TEST_CASE("text that is not UTF-8 gets 1007") {
    likely("utf8_unchecked",
           "A whole text message is not checked with is_utf8(). Its kind is that of its first "
           "fragment.");
    expect_refusal("a byte that begins no letter", frame(kText, "\xff"), "1007");
    expect_refusal("a surrogate", frame(kText, "\xed\xa0\x80"), "1007");
    expect_refusal("half a letter", frame(kText & kMore, "a") + frame(kRest, "\xe2"), "1007");
    expect_refusal("a bad byte behind a NUL", frame(kText, std::string("a\0\xff", 3)), "1007");
    expect_refusal("a bad first fragment", frame(kText & kMore, "\xff") + frame(kRest, "a"),
                   "1007");
    const std::string letters(70'000, 'a');
    expect_refusal("a bad byte at the end", long_frame(kText, letters + "\xff"), "1007");
    expect_refusal("a bad byte in the middle of long fragments",
                   long_frame(kText & kMore, letters) + frame(kRest & kMore, "\xff") +
                       long_frame(kRest, letters),
                   "1007");
    for (std::size_t place = 0; place < 5; ++place) {
      std::string text = "aaaaa";
      text[place] = '\xff';
      std::string frames = frame(kText & kMore, text.substr(0, 1));
      for (std::size_t i = 1; i < text.size(); ++i) {
        frames += frame(i + 1 < text.size() ? kRest & kMore : kRest, text.substr(i, 1));
      }
      expect_refusal("a bad byte in one of five fragments", frames, "1007");
    }
  }

  TEST_CASE_FIXTURE(Open, "long text has a NUL, and letters of three and four bytes") {
    likely("Text is checked in pieces, which may end inside a letter. Check the whole message.");
    std::string text(1, '\0');
    while (text.size() < 140'000) {
      text += "\u20ac\U0001f600";
    }
    client.say(frame(kText, text));
    REQUIRE(log == "text:" + shown(text));
  }

  TEST_CASE("a message that will be too long gets 1009, before its payload has come") {
    likely("judged_after_payload",
           "A frame's length is judged only once its payload has come, or without the fragments "
           "that you already hold.");
    constexpr std::size_t kMost = WebSocket::kLongestMessage;
    expect_refusal("a header for one byte too many", header(kBinary, kMost + 1), "1009");
    expect_refusal("a header for 2^62 bytes", header(kBinary, 1ULL << 62U), "1009");
    expect_refusal("two fragments", frame(kText & kMore, "a") + header(kRest, kMost), "1009");
  }
}

TEST_SUITE("closing") {
  TEST_CASE("a client's Close is answered with answer_to_close(), and ends its messages") {
    likely(
        "A client's Close is not answered with answer_to_close(), or frames are still taken after "
        "it.");
    expect_refusal("Close 4000", frame(kClose, big_endian(4000, 2) + "bye"), "4000");
    expect_refusal("Close with no code", frame(kClose), "1000");
    expect_refusal("Close 1005", frame(kClose, big_endian(1005, 2)), "1002");
    expect_refusal("Close amid fragments", frame(kText & kMore) + frame(kClose), "1000");
  }

  TEST_CASE_FIXTURE(Open, "the server closes, and the client answers and hangs up") {
    socket().close(CloseCode::kGoingAway);
    socket().close(CloseCode::kNormal);
    socket().send(encode_frame(Opcode::kText, "late"));
    REQUIRE(client.heard() == "close:1001 end");
    likely("close_resets",
           "The stream is closed with bytes unread, which resets the connection. end() it, and go "
           "on reading.");
    client.say(frame(kBinary, std::string(500'000, 'x')) + frame(kClose));
    client.hang_up();
    REQUIRE(log == "closed");
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(Open, "the server closes while much is queued") {
    likely("close_drops_queue",
           "close() drops what was queued, or puts the Close frame before it.");
    socket().send(encode_frame(Opcode::kBinary, pattern(100'000)));
    socket().close(CloseCode::kNormal);
    REQUIRE(client.heard() == "binary:" + shown(pattern(100'000)) + " close:1000 end");
  }

  TEST_CASE_FIXTURE(Open, "the client keeps talking, and never hangs up") {
    likely("closing_timer",
           "Last words start no timer for `setting.closing`, or something renews it.");
    socket().close(CloseCode::kNormal);
    sleep(199ms);
    client.say(frame(kPing));
    socket().close(CloseCode::kNormal);
    REQUIRE(log == "");
    sleep(2ms);
    REQUIRE(log == "closed");
  }

  TEST_CASE_FIXTURE(Open, "on_message closes, with another message in the same read") {
    likely(
        "state_changed_by_hook",
        "Frames are still taken after a hook has changed the state. Look at it again before each.");
    afterwards = [this](std::string_view) { socket().close(CloseCode::kNormal); };
    client.say(frame(kText, "a") + frame(kText, "b"));
    REQUIRE(log == "text:a");
  }

  TEST_CASE_FIXTURE(Connected, "close() comes before the handshake has ended") {
    likely(
        "close_before_handshake",
        "A Close frame is sent to a client that has had no 101, or that client is kept. Drop it.");
    client.say(upgrade("/"));
    socket().close(CloseCode::kGoingAway);
    socket().accept(kKey);
    REQUIRE(client.heard() == "end");
    REQUIRE(log == "request:/ closed");
  }
}

TEST_SUITE("slow_clients") {
  TEST_CASE_FIXTURE(Open, "a client reads nothing, while more and more is sent to it") {
    const std::string piece = encode_frame(Opcode::kBinary, std::string(250'000, 'x'));
    for (std::size_t i = 0; i < WebSocket::kMostQueued / piece.size(); ++i) {
      socket().send(piece);
    }
    turn();
    likely("dropped_too_early", "A client is dropped before it is kMostQueued behind.");
    REQUIRE(log == "");
    likely("slow_client_kept",
           "A client that is more than kMostQueued behind is kept. Close the stream at once: a "
           "Close frame would only join the queue.");
    socket().send(piece);
    note("sent");
    turn();
    REQUIRE(log == "sent closed");
  }

  TEST_CASE_FIXTURE(Open, "a client sends without reading its answers, and later reads") {
    const std::string payload(50'000, 'x');
    const std::string one = frame(kBinary, payload);
    std::string many;
    for (int i = 0; i < 120; ++i) {
      many += one;
    }
    afterwards = [this](std::string_view got) {
      socket().send(encode_frame(Opcode::kBinary, got));
    };
    likely(
        "sender_not_paused",
        "A client that sends is not paused while TcpStream::kHighWater or more is queued for it.");
    const std::size_t taken = client.offer(many);
    REQUIRE_MESSAGE(!log.contains("closed"), "it was dropped, and not paused");
    REQUIRE(taken < many.size());
    likely("never_resumed", "A paused client is never resumed. Do that in on_drain.");
    client.heard();
    client.say(one.substr(taken % one.size()) + frame(kText, "last"));
    client.heard();
    REQUIRE(log.substr(log.rfind(' ') + 1) == "text:last");
  }
}

TEST_SUITE("heartbeat") {
  TEST_CASE_FIXTURE(Open, "a client answers two pings, and not the third") {
    for (int i = 0; i < 2; ++i) {
      socket().heartbeat();
      REQUIRE(client.heard() == "ping:");
      client.say(frame(kPong));
    }
    socket().heartbeat();
    REQUIRE(client.heard() == "ping:");
    socket().heartbeat();
    REQUIRE(client.heard() == "end");
    REQUIRE(log == "closed");
  }

  TEST_CASE_FIXTURE(Open, "a client is in the middle of a long frame, and so cannot answer") {
    likely("only_pongs_count", "Only a pong is taken as a sign of life. Any byte is one.");
    client.say(header(kBinary, 1000));
    for (int i = 0; i < 3; ++i) {
      socket().heartbeat();
      REQUIRE(client.heard() == "ping:");
      client.say("x");
    }
  }

  TEST_CASE_FIXTURE(Open, "a client is always behind, but answers every ping") {
    likely("paused_at_ping",
           "A paused client's answer to a ping is not read. Resume it when you ping it.");
    socket().send(encode_frame(Opcode::kBinary, std::string(2 * TcpStream::kHighWater, 'x')));
    for (int i = 0; i < 4; ++i) {
      socket().heartbeat();
      client.say(frame(kPong));
    }
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(Connected, "heartbeats come before it is open, and after") {
    likely("pinged_in_wrong_state",
           "A WebSocket that is not open is pinged, or dropped for its silence.");
    socket().heartbeat();
    socket().heartbeat();
    client.say(upgrade("/"));
    socket().heartbeat();
    socket().accept(kKey);
    socket().heartbeat();
    socket().close(CloseCode::kNormal);
    socket().heartbeat();
    REQUIRE(client.heard() == "101 ping: close:1000 end");
    REQUIRE(log == "request:/");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
