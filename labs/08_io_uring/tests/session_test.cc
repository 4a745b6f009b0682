#include "session.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "labs/08_io_uring/tests/pretend_kernel.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

struct Started : PretendKernel {
  Started() { session.start(); }

  void send_everything() {
    while (outbox) {
      leave();
    }
  }
};

TEST_SUITE("session") {
  TEST_CASE_FIXTURE(PretendKernel, "asks for a receive when it is started") {
    likely("start() does not ask for a receive, or the constructor does.");
    REQUIRE(in_flight() == "nothing");
    session.start();
    REQUIRE(in_flight() == "receive");
  }

  TEST_CASE_FIXTURE(Started, "sends what it receives, and goes on receiving meanwhile") {
    arrive("hello");
    REQUIRE(in_flight() == "receive and send");
    leave();
    REQUIRE(echoed == "hello");
    REQUIRE(in_flight() == "receive");
  }

  TEST_CASE_FIXTURE(Started, "asks again for what a short send left") {
    likely(
        "short_send",
        "A short send is taken for a whole one. Only as many bytes as its result says have gone.");
    arrive("hello");
    leave(2);
    REQUIRE(in_flight() == "receive and send");
    send_everything();
    REQUIRE(echoed == "hello");
  }

  TEST_CASE_FIXTURE(Started, "keeps the order when bytes arrive during a short send") {
    likely("short_send_order",
           "What a short send left is sent after newer bytes. It must go first.");
    arrive("one ");
    arrive("two ");
    leave(1);
    arrive("three");
    send_everything();
    REQUIRE(echoed == "one two three");
  }

  TEST_CASE_FIXTURE(Started, "stops receiving at the high-water mark, and starts again below it") {
    likely("owed_miscounted",
           "Receiving does not stop and start at kHighWater. What is owed is the send in flight "
           "and all that waits behind it.");
    const std::string bytes = pattern(Session::kHighWater);
    for (std::string_view rest = bytes; !rest.empty();) {
      rest.remove_prefix(arrive(rest.substr(0, 1000)));
    }
    REQUIRE(in_flight() == "send");
    leave(1);
    REQUIRE(in_flight() == "receive and send");
    send_everything();
    REQUIRE((echoed == bytes));
  }

  TEST_CASE_FIXTURE(Started, "stops receiving at the end of the stream, and still sends") {
    likely("receives_after_end",
           "After a result of 0, another receive is asked for, or the sending stops too.");
    arrive("good");
    arrive("bye");
    end_receive(0);
    REQUIRE(in_flight() == "send");
    send_everything();
    REQUIRE(echoed == "goodbye");
    REQUIRE(in_flight() == "nothing");
  }
}

TEST_SUITE("buffer_lifetime") {
  TEST_CASE_FIXTURE(Started, "a send's bytes stay put while more arrive") {
    likely("send_buffer_changed",
           "A send's bytes change or move before it completes. Receive and append elsewhere.");
    arrive(std::string(100, 'a'));
    for (int i = 0; i < 50; ++i) {
      arrive(std::string(1000, 'b'));
      REQUIRE(std::string(outbox.value_or("")) == promised);
    }
  }

  TEST_CASE_FIXTURE(Started, "so does what a short send left") {
    likely("send_buffer_changed",
           "A send's bytes change or move before it completes. Receive and append elsewhere.");
    arrive(std::string(50, 'a') + std::string(50, 'b'));
    leave(70);
    for (int i = 0; i < 50; ++i) {
      arrive(std::string(1000, 'c'));
      REQUIRE(std::string(outbox.value_or("")) == promised);
    }
  }

  TEST_CASE_FIXTURE(Started, "a receive's buffer may be written at any moment") {
    likely("receive_buffer_moved",
           "The buffer of a receive in flight holds bytes that are still needed, or is moved or "
           "freed.");
    copies_late = true;
    for (const std::string_view word : {"one ", "two ", "three"}) {
      arrive(word);
      std::ranges::fill(inbox.value_or(std::span<char>()), '#');
      leave(2);
      std::ranges::fill(inbox.value_or(std::span<char>()), '#');
    }
    send_everything();
    REQUIRE(echoed == "one two three");
  }

  TEST_CASE_FIXTURE(Started, "two sessions do not share a buffer") {
    likely("receive_buffer_shared",
           "Two sessions receive into one buffer. Many receives complete before you hear of the "
           "first.");
    Started other;
    REQUIRE(in_flight() == "receive");
    REQUIRE(other.in_flight() == "receive");
    inbox.value_or(std::span<char>()).front() = 'a';
    other.inbox.value_or(std::span<char>()).front() = 'b';
    end_receive(1);
    other.end_receive(1);
    leave();
    other.leave();
    REQUIRE(echoed + other.echoed == "ab");
  }
}

TEST_SUITE("ending") {
  TEST_CASE_FIXTURE(Started, "finishes after the end of the stream, once nothing is owed") {
    likely(
        "After the end of the stream, finished() is true with bytes still owed, or stays false "
        "once they have gone.");
    REQUIRE_FALSE(session.finished());
    arrive("goodbye");
    end_receive(0);
    leave(4);
    REQUIRE_FALSE(session.finished());
    leave();
    REQUIRE(session.finished());
  }

  TEST_CASE_FIXTURE(Started, "finishes at once when its only operation fails") {
    likely("A receive that fails does not finish the session.");
    end_receive(-ECONNRESET);
    REQUIRE(in_flight() == "nothing");
    REQUIRE(session.finished());
  }

  TEST_CASE_FIXTURE(Started, "cancels its receive when a send fails, and waits for that") {
    arrive("hello");
    expect_a_receive();
    end_send(-EPIPE);
    REQUIRE(in_flight() == "receive");
    REQUIRE_FALSE(session.finished());
    if (!was_shut_down()) {
      REQUIRE(cancelled == "receive");
    }
    end_receive(-ECANCELED);
    REQUIRE(in_flight() == "nothing");
    REQUIRE(session.finished());
  }

  TEST_CASE_FIXTURE(Started, "cancels its send when a receive fails, and waits for that") {
    arrive(std::string(100, 'a'));
    expect_a_receive();
    end_receive(-ECONNRESET);
    REQUIRE(in_flight() == "send");
    REQUIRE_FALSE(session.finished());
    if (!was_shut_down()) {
      REQUIRE(cancelled == "send");
    }
    likely(
        "cancelled_send_freed",
        "The bytes of a send that is being cancelled are freed or changed. It is still in flight.");
    REQUIRE(std::string(outbox.value_or("")) == promised);
    end_send(-ECANCELED);
    REQUIRE(session.finished());
  }

  TEST_CASE_FIXTURE(Started, "asks for nothing more when a cancelled receive brings bytes") {
    likely("failure_forgotten",
           "A session that has failed asks for more when a cancel comes too late. It must stay "
           "failed.");
    arrive("hello");
    end_send(-EPIPE);
    arrive("more");
    REQUIRE(in_flight() == "nothing");
    REQUIRE(session.finished());
  }

  TEST_CASE_FIXTURE(Started, "asks for nothing more when a cancelled send was short") {
    likely("failure_forgotten",
           "A session that has failed asks for more when a cancel comes too late. It must stay "
           "failed.");
    arrive("hello");
    end_receive(-ECONNRESET);
    leave(2);
    REQUIRE(in_flight() == "nothing");
    REQUIRE(session.finished());
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
