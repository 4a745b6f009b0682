#include "ring.h"

#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

#include "labs/common/listener.h"
#include "labs/common/testing/interrupter.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/threads.h"

namespace course::testing {
namespace {

std::string name_of(Operation operation) {
  const std::array names{"accept", "receive", "send", "cancel"};
  const auto index = static_cast<std::size_t>(operation);
  return index < names.size() ? names.at(index) : "operation " + std::to_string(index);
}

std::string result_of(const Completion& completion) {
  const char* error = completion.result < 0 ? ::strerrorname_np(-completion.result) : nullptr;
  return error != nullptr ? std::string("-") + error : std::to_string(completion.result);
}

template <unsigned kEntries>
struct WithRing {
  // As "send 5, receive 0". A completion for another descriptor than `fd` says so.
  [[nodiscard]] std::string told(const std::vector<Completion>& completions) const {
    std::string text;
    for (const Completion& each : completions) {
      text += (text.empty() ? "" : ", ") + name_of(each.operation) + " ";
      text += result_of(each);
      text += each.fd == fd ? "" : " on descriptor " + std::to_string(each.fd);
    }
    return text;
  }

  // Waits as often as it takes to get `count`.
  std::vector<Completion> collect(std::size_t count) {
    std::vector<Completion> all;
    while (all.size() < count) {
      const std::vector<Completion> more = ring.wait();
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }

  std::array<char, 100> inbox{};
  SocketPair pair = blocking_pair();
  int fd = pair.server.get();
  Ring ring{kEntries};
};

using Roomy = WithRing<64>;
using Cramped = WithRing<4>;

TEST_SUITE("ring") {
  TEST_CASE_FIXTURE(Roomy, "a send happens in wait(), and not before") {
    likely("submits_early",
           "A request is submitted before wait(), or not even then. A request should only fill in "
           "an entry.");
    ring.send(fd, "hello");
    REQUIRE(take(pair.client) == "");
    REQUIRE(told(ring.wait()) == "send 5");
    REQUIRE(take(pair.client) == "hello");
  }

  TEST_CASE_FIXTURE(Roomy, "a receive fills the buffer that it was given") {
    likely("user_data",
           "The entry's user data does not bring back both the operation and the fd, or the "
           "receive is given the wrong buffer.");
    put(pair.client, "hello");
    ring.receive(fd, inbox);
    REQUIRE(told(ring.wait()) == "receive 5");
    REQUIRE(std::string(inbox.data(), 5) == "hello");
  }

  TEST_CASE_FIXTURE(Roomy, "a large descriptor comes back as it went in") {
    likely("user_data_too_narrow",
           "The user data has no room for a large descriptor. Leave room for any int.");
    fd = 2'000'000'011;
    ring.receive(fd, inbox);
    REQUIRE(told(ring.wait()) == "receive -EBADF");
  }

  TEST_CASE_FIXTURE(Roomy, "an accept gives the client's socket") {
    likely(
        "The accept's entry is filled in wrongly, or its completion does not name the listener.");
    const Fd listener = listen_on_loopback(0);
    const Fd client = connect_to(listener.get());
    ring.accept(listener.get());
    const std::vector<Completion> completions = ring.wait();
    REQUIRE(completions.size() == 1);
    REQUIRE(name_of(completions[0].operation) == "accept");
    REQUIRE(completions[0].fd == listener.get());
    const Fd accepted(completions[0].result);
    REQUIRE(accepted.get() > 0);
    REQUIRE(clients_waiting(listener.get()) == 0);
  }

  TEST_CASE_FIXTURE(Roomy, "wait() returns every completion, and each only once") {
    likely("completions_left",
           "wait() leaves completions in the queue, or does not tell the ring that each has been "
           "seen.");
    put(pair.client, "abc");
    ring.receive(fd, inbox);
    ring.send(fd, "de");
    REQUIRE(told(ring.wait()) == "receive 3, send 2");
    ring.send(fd, "f");
    REQUIRE(told(ring.wait()) == "send 1");
  }

  TEST_CASE_FIXTURE(Roomy, "wait() sleeps until something is complete") {
    likely("wait_does_not_sleep",
           "wait() returns with nothing complete. Ask the call that submits to wait for one "
           "completion, too.");
    ring.receive(fd, inbox);
    const std::jthread client([this, sleeper = ::gettid()] {
      spin_until([sleeper] { return asleep(sleeper); }, "wait() to go to sleep");
      put(pair.client, "x");
    });
    REQUIRE(told(ring.wait()) == "receive 1");
  }

  TEST_CASE_FIXTURE(Roomy, "wait() returns nothing when a signal ends the sleep") {
    likely("eintr_is_an_error",
           "An interrupted wait is treated as an error. liburing returns -EINTR, and does not set "
           "errno.");
    const Interrupter interrupter;
    const std::jthread other([&] { interrupter.interrupt(); });
    REQUIRE(told(ring.wait()) == "");
  }

  TEST_CASE_FIXTURE(Roomy, "a failed operation is a completion, and not an exception") {
    likely("negative_result",
           "A negative result is thrown or changed. It concerns one client: hand it on as it is.");
    pair.client.close();
    ring.send(fd, "hello");
    REQUIRE(told(ring.wait()) == "send -EPIPE");
  }

  TEST_CASE_FIXTURE(Roomy, "cancel() ends the one operation, and is not itself reported") {
    likely("cancel_target",
           "The cancel does not name its target by that one's user data, or its own completion is "
           "reported. Give it user data of its own, by which wait() can leave it out.");
    fill(pair.server);
    ring.receive(fd, inbox);
    ring.send(fd, "hello");
    ring.cancel(fd, Operation::kReceive);
    REQUIRE(told(collect(1)) == "receive -ECANCELED");
    take(pair.client);
    REQUIRE(told(collect(1)) == "send 5");
  }

  TEST_CASE_FIXTURE(Roomy, "cancel() ends a send, and leaves the receive") {
    likely("cancel_target", "The cancel does not name the operation that it was given.");
    fill(pair.server);
    ring.receive(fd, inbox);
    ring.send(fd, "hello");
    ring.cancel(fd, Operation::kSend);
    REQUIRE(told(collect(1)) == "send -ECANCELED");
    put(pair.client, "x");
    REQUIRE(told(collect(1)) == "receive 1");
  }

  TEST_CASE_FIXTURE(Roomy, "requests keep their order, whatever their kind and size") {
    likely("Requests or completions are sorted by kind, or a buffer's size is cut to 16 bits.");
    std::vector<char> large(1048576);
    put(pair.client, "abc");
    ring.send(fd, "de");
    ring.receive(fd, large);
    REQUIRE(told(ring.wait()) == "send 2, receive 3");
  }

  TEST_CASE_FIXTURE(WithRing<512>, "hundreds of requests go in one wait(), and all come back") {
    likely("Requests are submitted, or completions are taken, only so many at a time.");
    const std::string sent = pattern(511);
    std::string got(sent.size(), '?');
    put(pair.client, sent);
    std::vector<Fd> copies;
    for (char& byte : got) {
      ring.receive(copies.emplace_back(::dup(fd)).get(), {&byte, 1});
    }
    REQUIRE(unread(fd) == sent.size());
    const std::vector<Completion> completions = ring.wait();
    REQUIRE(completions.size() == sent.size());
    for (std::size_t i = 0; i < copies.size(); ++i) {
      REQUIRE(completions[i].fd == copies[i].get());
    }
    const bool reached_the_kernel_in_order = got == sent;
    REQUIRE(reached_the_kernel_in_order);
  }

  TEST_CASE("wait() throws with the errno when the kernel refuses it") {
    likely("The result of the call that waits is ignored, or is not the error that is thrown.");
    const SocketPair pair = blocking_pair();
    const int lowest_free = Fd(::dup(pair.client.get())).get();
    Ring ring(4);
    ring.send(pair.server.get(), "hello");
    ::dup2(pair.client.get(), lowest_free);  // The ring's descriptor is no longer a ring.
    try {
      const std::size_t completions = ring.wait().size();
      REQUIRE(completions == 1);  // A ring that has registered itself needs no descriptor.
    } catch (const std::system_error& error) {
      REQUIRE(error.code().value() == EOPNOTSUPP);
    }
  }

  TEST_CASE("throws when the kernel refuses to make the ring") {
    likely("init_unchecked",
           "The result of io_uring_queue_init() is ignored. Pass it through check_ring().");
    REQUIRE_THROWS_AS(Ring(0), std::system_error);
  }
}

TEST_SUITE("full_queue") {
  TEST_CASE_FIXTURE(Cramped, "takes 50 sends with 4 entries, and each completes once") {
    const std::vector<SocketPair> pairs = [] {
      std::vector<SocketPair> made;
      while (made.size() < 50) {
        made.push_back(blocking_pair());
      }
      return made;
    }();
    for (const SocketPair& each : pairs) {
      ring.send(each.server.get(), "hello");
    }
    const std::vector<Completion> completions = collect(pairs.size());
    REQUIRE(completions.size() == pairs.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      fd = pairs[i].server.get();
      REQUIRE(told({completions[i]}) == "send 5");
      REQUIRE(take(pairs[i].client) == "hello");
    }
  }

  TEST_CASE_FIXTURE(Cramped, "makes room without waiting for anything to complete") {
    likely("entries_not_freed",
           "A full queue makes the ring wait for a completion. An entry is free again once it is "
           "submitted, long before its operation is over.");
    std::vector<SocketPair> silent;
    std::array<char, 20> bytes{};
    for (char& byte : bytes) {
      silent.push_back(blocking_pair());
      ring.receive(silent.back().server.get(), {&byte, 1});
    }
    ring.send(fd, "hello");
    REQUIRE(told(collect(1)) == "send 5");
    for (const SocketPair& each : silent) {
      put(each.client, "x");
    }
    REQUIRE(collect(bytes.size()).size() == bytes.size());
    REQUIRE(std::string(bytes.data(), bytes.size()) == std::string(bytes.size(), 'x'));
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
