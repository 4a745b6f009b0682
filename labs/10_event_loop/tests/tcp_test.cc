#include "tcp.h"

#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/listener.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/loop_case.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

// A stream whose handlers note their calls, and the socket at its other end.
struct Wire {
  explicit Wire(VirtualLoop& world, bool with_on_end = true, SocketPair pair = nonblocking_pair())
      : world(world) {
    peer = std::move(pair.client);
    TcpStream::Handlers handlers{
        .on_data = [&world](TcpStream&,
                            std::string_view bytes) { world.note("data:" + std::string(bytes)); },
        .on_drain = world.notes("drain"),
        .on_close = [&world](
                        TcpStream&,
                        std::error_code error) { world.note(error ? "close:error" : "close"); },
    };
    if (with_on_end) {
      handlers.on_end = world.notes("end");
    }
    stream = TcpStream::open(world.loop, std::move(pair.server), std::move(handlers));
  }

  TcpStream::Done done(const std::string& name) {
    return [this, name](std::error_code error) { world.note(name + (error ? ":error" : ":ok")); };
  }

  // Runs the loop until it has nothing to do but sleep.
  void settle() {
    world.poller->waits_without_progress = 0;
    world.loop.set_timeout(1ms, [this] { world.loop.stop(); });
    world.loop.run();
  }

  // The peer reads until no more comes.
  std::string read_all() {
    std::string bytes;
    for (std::size_t before = 0; true; before = bytes.size()) {
      settle();
      bytes += take(peer);
      if (bytes.size() == before) {
        return bytes;
      }
    }
  }

  VirtualLoop& world;
  Fd peer;
  std::shared_ptr<TcpStream> stream;
};

TEST_SUITE("stream_writes") {
  LOOP_CASE("a write goes out at once, but its done waits for the pending phase") {
    likely("write_not_deferred",
           "write() does not send at once when nothing is queued, or does not defer its done.");
    Wire wire(*this);
    REQUIRE(wire.stream->write("hello", wire.done("done")));
    REQUIRE(take(wire.peer) == "hello");
    loop.next_tick(notes("tick"));
    const Handle idle = loop.on_idle(notes_after("idle", [&] { loop.clear(idle); }));
    wire.settle();
    REQUIRE(log == "tick done:ok idle");
  }

  LOOP_CASE("each done comes when the kernel has taken its own bytes, and no sooner") {
    Wire wire(*this);
    const std::string big = pattern(40'000);
    wire.stream->write("a", wire.done("first"));
    wire.stream->write(big, wire.done("second"));
    wire.stream->write("", wire.done("empty"));
    wire.settle();
    REQUIRE(log == "first:ok");
    const std::string start = take(wire.peer);  // Now there is room, but older bytes come first.
    wire.stream->write("z", wire.done("last"));
    const bool all_bytes_in_order = start + wire.read_all() == "a" + big + "z";
    REQUIRE(all_bytes_in_order);
    REQUIRE(log == "first:ok second:ok empty:ok last:ok");
    REQUIRE(wire.stream->queued() == 0);
  }

  LOOP_CASE("one write of 2.5 MB is taken whole, and its done waits for the last byte") {
    likely("A very large write is cut short, refused, or reported before all of it is sent.");
    SocketPair pair = nonblocking_pair();
    set_send_buffer(pair.server.get(), 100'000);
    Wire wire(*this, true, std::move(pair));
    std::string big = pattern(4999);
    while (big.size() < 2'500'000) {
      big += big;
    }
    REQUIRE_FALSE(wire.stream->write(big, [&](std::error_code error) {
      note(error || wire.stream->queued() > 0 ? "done:wrongly" : "done");
    }));
    const bool all_bytes_in_order = wire.read_all() == big;
    REQUIRE(all_bytes_in_order);
    const bool each_came_once = log == "done drain" || log == "drain done";
    REQUIRE(each_came_once);
  }

  LOOP_CASE("write() says enough at kHighWater, and on_drain follows once") {
    likely("high_water",
           "write() gives the wrong answer at kHighWater, or on_drain comes at the wrong time. It "
           "is owed only after write() has said enough, and only when the queue is empty.");
    Wire wire(*this);
    REQUIRE(wire.stream->write(pattern(40'000)));
    REQUIRE(wire.stream->write(pattern(TcpStream::kHighWater - 1 - wire.stream->queued())));
    REQUIRE_FALSE(wire.stream->write("x"));
    REQUIRE(wire.stream->queued() == TcpStream::kHighWater);
    take(wire.peer);
    wire.settle();
    REQUIRE(log == "");
    wire.read_all();
    wire.stream->write(pattern(40'000));
    wire.read_all();
    REQUIRE(log == "drain");
  }

  LOOP_CASE("on_drain waits for the pending phase, and does not come after close()") {
    likely("on_drain_not_deferred",
           "on_drain is called at once, or after close(). Defer it, and then look again at whether "
           "the stream is open.");
    Wire wire(*this);
    wire.stream->write(pattern(2 * TcpStream::kHighWater));
    // This newer watcher gets a turn in each poll phase, just after the stream.
    SocketPair other = nonblocking_pair();
    Handle spy;
    spy = loop.watch(std::move(other.server), kWritable, [&](Events) {
      take(wire.peer);
      if (wire.stream->queued() == 0) {
        wire.stream->close();
        loop.close(spy);
      }
    });
    loop.run();
    REQUIRE(log == "close");
  }

  LOOP_CASE("a chain of writes, each from the last one's done, does not starve the check phase") {
    likely("dones_batched",
           "Several dones run in one pending callback, so the loop cannot count the rounds.");
    Wire wire(*this);
    int written = 0;
    std::function<void(std::error_code)> again = [&](std::error_code) {
      take(wire.peer);
      if (++written < 100) {
        wire.stream->write("x", again);
      }
    };
    again({});
    loop.set_immediate([&] { note(written < 100 ? "in-time" : "starved"); });
    wire.settle();
    REQUIRE(log == "in-time");
    REQUIRE(written == 100);
  }

  LOOP_CASE("a write to a peer that has gone fails later, not at once, and raises no SIGPIPE") {
    likely("send_error",
           "A failed send raises SIGPIPE, is reported at once, or is ignored. Any error but EAGAIN "
           "closes the stream, and fails every done that is left.");
    Wire wire(*this);
    wire.stream->pause();
    wire.peer.close();
    REQUIRE_FALSE(wire.stream->write("x", wire.done("done")));
    REQUIRE_FALSE(wire.stream->writable());
    REQUIRE(log == "");
    wire.settle();
    REQUIRE(log == "done:error close:error");
  }
}

TEST_SUITE("stream_lifetime") {
  LOOP_CASE("a paused stream reads nothing, and misses nothing") {
    likely("readable_interest",
           "The stream is watched for kReadable while it is paused, or not again when it resumes.");
    Wire wire(*this);
    put(wire.peer, "a");
    wire.settle();
    wire.stream->pause();
    put(wire.peer, "b");
    ::shutdown(wire.peer.get(), SHUT_WR);
    wire.settle();
    REQUIRE(log == "data:a");
    wire.stream->resume();
    wire.settle();
    REQUIRE(log == "data:a data:b end");
  }

  LOOP_CASE("after the peer's end it can still write, and closes when it ends too") {
    likely("end_of_reading",
           "A read of 0 ends more than the reading, or the stream does not close when both sides "
           "have ended.");
    Wire wire(*this);
    ::shutdown(wire.peer.get(), SHUT_WR);
    wire.settle();
    wire.stream->resume();
    wire.stream->write("late");
    REQUIRE(wire.read_all() == "late");
    REQUIRE(log == "end");
    wire.stream->end();
    wire.settle();
    REQUIRE(log == "end close");
    REQUIRE(at_end(wire.peer));
  }

  LOOP_CASE("end() sends what is queued and then the end, and goes on reading") {
    likely("shutdown_order",
           "end() shuts down before the queue is empty, or closes before the peer has ended too.");
    Wire wire(*this, false);
    wire.stream->write(pattern(40'000));
    REQUIRE(wire.stream->writable());
    wire.stream->end();
    REQUIRE_FALSE(wire.stream->writable());
    REQUIRE_FALSE(wire.stream->write("too late", wire.done("late")));
    REQUIRE(wire.read_all().size() == 40'000);
    REQUIRE(at_end(wire.peer));
    put(wire.peer, "bye");
    wire.peer.close();
    wire.settle();
    REQUIRE(log == "late:error data:bye close");
  }

  LOOP_CASE("close() fails the queued writes, and on_close comes last and once") {
    likely("close_order",
           "close() does not fail the queued writes, or on_close does not come last and once. "
           "Defer each done with an error, and then the call of loop.close().");
    Wire wire(*this);
    loop.set_immediate([&] {  // The close phase is next, and pending is far off.
      put(wire.peer, "unread");
      wire.stream->write("a", wire.done("sent"));
      wire.stream->write(pattern(100'000), wire.done("queued"));
      wire.stream->close();
      wire.stream->close();
    });
    loop.run();
    REQUIRE(wire.stream->queued() == 0);
    REQUIRE(log == "sent:ok queued:error close");
  }

  LOOP_CASE("a read that fails reaches on_close") {
    likely("read_error",
           "A read that fails does not close the stream, or on_close does not get its errno.");
    Wire wire(*this);
    wire.stream->write("unread");
    wire.peer.close();  // With bytes unread, this is a reset.
    loop.run();
    REQUIRE(log == "close:error");
  }

  LOOP_CASE("on_close gets ECONNRESET from TCP, whether a read or a write meets it") {
    likely(
        "on_close does not get the errno of the call that failed, or a reset is taken for an end.");
    const Fd listener = listen_on_loopback(0);
    for (const bool writes : {false, true}) {
      Fd peer = connect_to(listener.get());
      const int fd = check("accept", ::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK));
      std::error_code heard;
      const auto on_close = [&](TcpStream&, std::error_code error) { heard = error; };
      const auto stream = TcpStream::open(loop, Fd(fd), {.on_close = on_close});
      const linger at_once{.l_onoff = 1, .l_linger = 0};
      check("setsockopt",
            ::setsockopt(peer.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
      peer.close();
      pollfd reset{.fd = fd, .events = POLLIN, .revents = 0};
      REQUIRE(eintr::retry([&] { return ::poll(&reset, 1, 5000); }) == 1);
      if (writes) {
        stream->write("x");
        stream->write("y");
        stream->close();
      }
      loop.run();
      REQUIRE(heard.value() == ECONNRESET);
    }
  }

  LOOP_CASE("once a write has failed, it reads no more, even for the same event") {
    likely("read_after_close",
           "The stream reads after a failed write has closed it. Look again between the two.");
    SocketPair pair = nonblocking_pair();
    const auto on_data = [&](TcpStream& stream, std::string_view) {
      log += stream.writable() ? "" : "data-after-the-failure";
    };
    TcpStream::open(loop, std::move(pair.server), {.on_data = on_data})->write(pattern(40'000));
    put(pair.client, "x");
    pair.client.close();
    loop.run();
    REQUIRE(log == "");
  }

  LOOP_CASE("with no handlers at all, it drops what comes, and ends when the peer does") {
    likely("empty_callback", "An empty handler or done is called. Look before you call it.");
    SocketPair pair = nonblocking_pair();
    TcpStream::open(loop, std::move(pair.server), {});
    put(pair.client, "x");
    ::shutdown(pair.client.get(), SHUT_WR);
    loop.run();
    REQUIRE(at_end(pair.client));
  }

  LOOP_CASE("an unreferenced stream does not keep the loop alive") {
    likely("stream_ref", "ref() and unref() do not reach the stream's watcher.");
    Wire wire(*this, false);
    put(wire.peer, "x");
    wire.peer.close();
    wire.stream->unref();
    loop.run();
    REQUIRE(log == "");
    wire.stream->ref();
    loop.run();
    REQUIRE(log == "data:x close");
  }

  LOOP_CASE("a closed stream is harmless, even when its descriptor's number is in use again") {
    likely("used_after_close",
           "A method touches the socket after the stream has closed, or a done does not get its "
           "error then.");
    Wire old(*this);
    old.stream->close();
    loop.run();
    old.peer.close();
    Wire wire(*this);
    REQUIRE_FALSE(old.stream->write("stray", old.done("done")));
    old.stream->resume();
    old.stream->pause();
    old.stream->end();
    old.stream->close();
    put(wire.peer, "x");
    REQUIRE(wire.read_all() == "");
    REQUIRE_FALSE(at_end(wire.peer));
    REQUIRE(log == "close done:error data:x");
  }

  LOOP_CASE("the loop keeps a stream alive, and frees it even if a handler holds it") {
    likely("handler_cycle",
           "The stream is freed too soon, or never. A handler that holds it makes a cycle of "
           "shared_ptrs: destroy the handlers after on_close, and not before.");
    SocketPair pair = nonblocking_pair();
    std::weak_ptr<TcpStream> weak;
    {
      const auto held = std::make_shared<std::shared_ptr<TcpStream>>();
      const auto on_data = [this, held](TcpStream& stream, std::string_view bytes) {
        stream.close();
        note(*held ? std::string(bytes) : "");
      };
      weak = *held = TcpStream::open(loop, std::move(pair.server), {.on_data = on_data});
    }
    put(pair.client, "x");
    loop.run();
    REQUIRE(log == "x");
    REQUIRE(weak.expired());
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
