#include "socket.h"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "labs/15_coroutines/tests/coroutine_case.h"
#include "labs/common/testing/sockets.h"
#include "task.h"

using namespace course;
using namespace course::testing;

namespace {

struct SocketCase : CoroutineCase {
  // Notes the bytes of each read, or "end", or "failed".
  Task<> reads(int times = 1) {
    for (int i = 0; i < times; ++i) {
      try {
        const std::optional<std::string> bytes = co_await socket->read();
        note(bytes.value_or("end"));
      } catch (const std::system_error&) {
        note("failed");
      }
    }
  }

  Task<> collects(std::string* all) {
    for (;;) {
      const std::optional<std::string> bytes = co_await socket->read();
      if (!bytes) {
        co_return;
      }
      *all += *bytes;
    }
  }

  // Notes the name, with "!" if the write failed.
  Task<> writes(std::string name, std::string bytes) {
    try {
      co_await socket->write(bytes);
      note(name);
    } catch (const std::system_error&) {
      note(name + "!");
    }
  }

  void peer_sends(const std::string& bytes) {
    put(peer, bytes);
    turn();
  }

  void peer_ends() {
    ::shutdown(peer.get(), SHUT_WR);
    turn();
  }

  // Closing with bytes unread is a reset.
  void peer_resets() {
    const auto task = writes("sent", "x");
    turn();
    peer.close();
    turn();
  }

  std::string peer_takes_all() {
    std::string all;
    for (std::string more = take(peer); !more.empty(); more = take(peer)) {
      all += more;
      turn();
    }
    return all;
  }

  SocketPair pair = nonblocking_pair();
  Fd& peer = pair.client;
  int fd = pair.server.get();
  std::unique_ptr<Socket> socket = std::make_unique<Socket>(std::move(pair.server));
};

constexpr std::size_t kTooMuch = 30'000;  // for the test's socket, but under the high-water mark
constexpr std::size_t kMostKept = 1'048'576;

}  // namespace

TEST_SUITE("socket_reads") {
  TEST_CASE_FIXTURE(SocketCase, "a read waits for bytes, and gets each byte once") {
    const auto task = reads(2);
    turn();
    REQUIRE(log == "");
    peer_sends("one");
    peer_sends("two");
    REQUIRE(log == "one two");
  }

  TEST_CASE_FIXTURE(SocketCase, "bytes that came before the read are kept, and it still suspends") {
    likely("Keep a copy of bytes that nobody is waiting for. Resume their reader in a microtask.");
    peer_sends("early");
    const auto task = reads(2);
    note("suspended");
    turn();
    REQUIRE(log == "suspended early");
    likely("stays_paused", "A read that finds no bytes must resume the stream.");
    peer_sends("more");
    REQUIRE(log == "suspended early more");
  }

  TEST_CASE_FIXTURE(SocketCase,
                    "the end of the stream wakes a read, and every later read sees it") {
    const auto task = reads(3);
    peer_ends();
    REQUIRE(log == "end end end");
  }

  TEST_CASE_FIXTURE(SocketCase, "the last bytes come before the end") {
    peer_sends("last");
    peer_ends();
    const auto task = reads(2);
    turn();
    REQUIRE(log == "last end");
  }

  TEST_CASE_FIXTURE(SocketCase, "a reset makes the waiting read throw, and every later read") {
    likely("reader_forgotten",
           "A reset calls on_close, and not on_end. If that does not wake the reader, its frame is "
           "never freed.");
    const auto task = reads(2);
    peer_resets();
    REQUIRE(log == "sent failed failed");
  }

  TEST_CASE_FIXTURE(SocketCase, "while nobody reads, the peer has to stop") {
    const std::string chunk = pattern(50'000);
    for (const char* round : {"at first", "after a read was cancelled"}) {
      INFO(std::string(round));
      likely("no_backpressure", "Pause the stream whenever bytes arrive and no read is waiting.");
      std::string sent;
      for (std::size_t took = 1; took > 0;) {
        took = put(peer, chunk);
        sent.append(chunk, 0, took);
        turn();
        const std::size_t bytes_kept = sent.size() - unread(fd);
        REQUIRE(bytes_kept <= kMostKept + chunk.size());
      }
      likely("Every byte must be kept, in order. A read that finds none must resume the stream.");
      std::string all;
      const auto task = collects(&all);
      for (std::size_t before = 1; before != all.size(); turn()) {
        before = all.size();
      }
      const bool is_the_same = all == sent;
      REQUIRE(all.size() == sent.size());
      REQUIRE(is_the_same);
    }
  }
}

TEST_SUITE("socket_writes") {
  TEST_CASE_FIXTURE(SocketCase, "a write sends at once, and still suspends") {
    const auto task = writes("wrote", "hello");
    note("suspended");
    REQUIRE(take(peer) == "hello");
    turn();
    REQUIRE(log == "suspended wrote");
  }

  TEST_CASE_FIXTURE(SocketCase, "a write of no bytes ends too") {
    const auto task = writes("wrote", "");
    turn();
    REQUIRE(log == "wrote");
  }

  TEST_CASE_FIXTURE(SocketCase, "a write waits until the kernel has accepted every byte") {
    likely("no_backpressure",
           "The write must wait for its `done`. TcpStream::write() returns true even when some "
           "bytes are only in its queue.");
    for (const std::size_t size : {kTooMuch, 10 * kTooMuch}) {
      log.clear();
      const auto task = writes("wrote", pattern(size));
      turn();
      REQUIRE(log == "");
      const bool is_the_same = peer_takes_all() == pattern(size);
      REQUIRE(is_the_same);
      REQUIRE(log == "wrote");
    }
  }

  TEST_CASE_FIXTURE(SocketCase, "a write works after the peer has finished sending") {
    likely("no_on_end", "A stream that has no on_end handler ends its own side as well.");
    const auto reader = reads();
    peer_ends();
    const auto writer = writes("wrote", "reply");
    turn();
    REQUIRE(log == "end wrote");
    REQUIRE(take(peer) == "reply");
  }

  TEST_CASE_FIXTURE(SocketCase, "a read and a write wait at the same time") {
    const auto reader = reads(2);
    const auto writer = writes("wrote", pattern(kTooMuch));
    peer_sends("one");
    peer_takes_all();
    peer_sends("two");
    REQUIRE(log == "one wrote two");
  }

  TEST_CASE_FIXTURE(SocketCase, "a read gets its bytes, however much is waiting to be sent") {
    likely("write_stops_reads",
           "A write must not pause the stream. If both peers did that, neither would ever go on.");
    const auto reader = reads(2);
    const auto writer = writes("wrote", pattern(100 * kTooMuch));
    peer_sends("one");
    peer_sends("two");
    REQUIRE(log == "one two");
  }

  TEST_CASE_FIXTURE(SocketCase,
                    "a write throws if it is the first to find that the peer has gone") {
    likely("lost_exception",
           "A write that fails at once leaves nothing in the stream's queue. Only its `done` says "
           "whether the kernel accepted the bytes.");
    peer.close();
    const auto task = writes("wrote", "x");
    turn();
    REQUIRE(log == "wrote!");
  }

  TEST_CASE_FIXTURE(SocketCase, "a write that fails after the end of the stream changes no read") {
    likely("error_hides_the_end",
           "Once a read has given std::nullopt, every later read must. Look for the end of the "
           "stream before you look for an error.");
    peer.close();
    const auto before = reads();
    turn();
    const auto writer = writes("wrote", "x");
    turn();
    const auto after = reads();
    turn();
    REQUIRE(log == "end wrote! end");
  }

  TEST_CASE_FIXTURE(SocketCase, "a reset makes the waiting write throw, and every later write") {
    likely("lost_exception", "When `done` gets an error, resume the writer, and throw the error.");
    const auto first = writes("first", pattern(kTooMuch));
    turn();
    peer.close();
    turn();
    const auto second = writes("second", "x");
    turn();
    REQUIRE(log == "first! second!");
  }
}

TEST_SUITE("socket_lifetime") {
  TEST_CASE_FIXTURE(SocketCase, "the destructor closes, and nothing uses the Socket afterwards") {
    likely("handler_outlives_socket",
           "The destructor must close the stream. The stream calls on_close after that, so its "
           "handlers must not point to the Socket.");
    socket.reset();
    turn();
    REQUIRE(at_end(peer));
    REQUIRE(has_nothing_left());
  }

  TEST_CASE_FIXTURE(SocketCase, "a coroutine destroys the Socket as soon as it resumes") {
    likely("used_after_resume",
           "resume() may destroy the Socket. Do not touch it after that call.");
    const auto once = [](std::unique_ptr<Socket> owned) -> Task<> { co_await owned->read(); };
    once(std::move(socket)).detach();
    peer_sends("x");
    REQUIRE(at_end(peer));
  }

  TEST_CASE_FIXTURE(SocketCase, "a cancelled read is not resumed, and loses no bytes") {
    likely("destroyed_frame", "When the awaiter is destroyed, the Socket must forget its handle.");
    reads().cancel();
    peer_sends("kept");
    likely("cancelled_read_took_bytes",
           "A read may be cancelled while its microtask is queued. Take the bytes only in "
           "await_resume(), and let the microtask look for a reader when it runs.");
    reads().cancel();
    turn();
    reads().cancel();
    const auto task = reads(2);
    turn();
    REQUIRE(log == "kept");
  }

  TEST_CASE_FIXTURE(SocketCase, "new bytes go behind those that a cancelled read left") {
    likely("bytes_replaced", "on_data must add to the bytes that are kept, and not replace them.");
    peer_sends("one");
    reads().cancel();
    peer_sends("two");
    std::string all;
    const auto task = collects(&all);
    turn(10);
    REQUIRE(all == "onetwo");
  }

  TEST_CASE_FIXTURE(SocketCase, "reads that are cancelled do not let the kept bytes grow") {
    likely("no_backpressure", "Resume the stream only for a read that finds no bytes.");
    const std::string chunk = pattern(50'000);
    std::size_t sent = 0;
    for (std::size_t took = 1; took > 0; sent += took) {
      const std::size_t bytes_kept = sent - unread(fd);
      REQUIRE(bytes_kept <= kMostKept + chunk.size());
      took = put(peer, chunk);
      reads().cancel();
      turn();
    }
  }

  TEST_CASE_FIXTURE(SocketCase, "a write that the kernel has accepted outlives the Socket") {
    likely("Only the error that `done` gets says whether a write failed.");
    const auto task = writes("wrote", "bye");
    socket.reset();
    turn();
    REQUIRE(log == "wrote");
    REQUIRE(take(peer) == "bye");
  }

  TEST_CASE_FIXTURE(SocketCase, "a cancelled write is not resumed, and its bytes are sent") {
    likely("destroyed_frame", "When the awaiter is destroyed, the Socket must forget its handle.");
    writes("cancelled", pattern(kTooMuch)).cancel();
    const bool is_the_same = peer_takes_all() == pattern(kTooMuch);
    REQUIRE(is_the_same);
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(SocketCase, "the `done` of a cancelled write does not end the next write") {
    likely("stale_done", "Each write must wait for its own `done`, and not for an earlier one.");
    writes("cancelled", "x").cancel();
    const auto task = writes("wrote", pattern(kTooMuch));
    turn();
    REQUIRE(log == "");
    REQUIRE(peer_takes_all().size() == 1 + kTooMuch);
    REQUIRE(log == "wrote");
  }

  TEST_CASE_FIXTURE(SocketCase, "destroying the Socket makes a waiting read throw") {
    likely("reader_forgotten", "After close(), on_close gets no error. The read must still throw.");
    const auto task = reads();
    socket.reset();
    note("destroyed");
    turn();
    REQUIRE(log == "destroyed failed");
  }

  TEST_CASE_FIXTURE(SocketCase, "destroying the Socket makes a waiting write throw") {
    likely(
        "The destructor must call close(), and not end(). The write's `done` then gets an error.");
    const auto task = writes("wrote", pattern(kTooMuch));
    socket.reset();
    note("destroyed");
    turn();
    REQUIRE(log == "destroyed wrote!");
  }
}

#include "labs/common/testing/canary.h"
