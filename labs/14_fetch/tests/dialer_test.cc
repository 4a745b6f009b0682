#include "dialer.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/story.h"
#include "labs/common/testing/threads.h"

namespace course::testing {
namespace {

// A loopback port that is the test's own. It refuses connections unless it is `listening`.
struct Port {
  explicit Port(bool listening, const std::string& host = "127.0.0.1", std::uint16_t wanted = 0) {
    Address address = addresses_in(host, wanted).at(0);
    check("bind", ::bind(socket.get(), address.get(), address.size));
    auto* bound = reinterpret_cast<sockaddr*>(&address.storage);
    check("getsockname", ::getsockname(socket.get(), bound, &address.size));
    number = ntohs(reinterpret_cast<sockaddr_in*>(bound)->sin_port);
    if (listening) {
      check("listen", ::listen(socket.get(), SOMAXCONN));
    }
  }

  Fd socket{check("socket", ::socket(AF_INET, SOCK_STREAM, 0))};
  std::uint16_t number = 0;
};

std::string state_of(const Fd& socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  if (::getpeername(socket.get(), reinterpret_cast<sockaddr*>(&peer), &size) < 0) {
    return "a_socket_that_is_not_connected";
  }
  return (::fcntl(socket.get(), F_GETFL) & O_NONBLOCK) != 0 ? "connected" : "a_blocking_socket";
}

auto open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// While it lasts, the process can open only `spare` more descriptors.
class Shortage {
 public:
  explicit Shortage(std::size_t spare) {
    check("getrlimit", ::getrlimit(RLIMIT_NOFILE, &before_));
    const rlimit low{.rlim_cur = 128, .rlim_max = before_.rlim_max};
    check("setrlimit", ::setrlimit(RLIMIT_NOFILE, &low));
    while (Fd another{::socket(AF_UNIX, SOCK_STREAM, 0)}) {
      held_.push_back(std::move(another));
    }
    held_.resize(held_.size() - spare);
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
  std::vector<Fd> held_;
};

// Here a host's name is the list of its addresses. The story has how each dial ended.
struct Dialling : Story {
  void dial(const std::string& host, const Port& port) {
    dialer.dial(host, port.number, [this](const std::expected<Fd, Problem>& socket) {
      note(socket ? state_of(*socket) : name_of(socket.error()));
    });
  }

  std::atomic<int> lookups = 0;
  std::atomic<bool> on_the_loop = false;
  EventLoop loop;
  ThreadPool pool{loop, 2};
  Dialer dialer{loop, pool, [this, ours = std::this_thread::get_id()](const std::string& host) {
                  ++lookups;
                  on_the_loop = on_the_loop || std::this_thread::get_id() == ours;
                  return host == "nowhere" ? throw std::runtime_error("unknown") : host;
                }};
  Port open{true};
  // Under WSL2's mirrored networking, a closed port of 127.0.0.1 hangs where it should refuse.
  Port shut{false, "127.0.0.2"};
};

TEST_SUITE("dialer") {
  TEST_CASE_FIXTURE(Dialling, "three dials of one host") {
    for (int i = 0; i < 3; ++i) {
      dial("127.0.0.1", open);
    }
    note("returned");
    loop.run();
    REQUIRE(log == "returned connected connected connected");
    likely("blocking_lookup",
           "The lookup runs on the loop, or once for each dial. Go through names_, to share one in "
           "the pool.");
    REQUIRE_FALSE(on_the_loop.load());
    REQUIRE(lookups.load() == 1);
  }

  TEST_CASE_FIXTURE(Dialling, "the lookup throws") {
    likely("A lookup that fails does not fail the dial with the right Problem.");
    dial("nowhere", open);
    loop.run();
    REQUIRE(log == "unknown_host");
  }

  TEST_CASE_FIXTURE(Dialling, "the connection is refused") {
    likely("so_error_unread",
           "A writable socket is taken for a connected one. It becomes writable when connect() has "
           "failed, too: SO_ERROR says which.");
    dial("127.0.0.2", shut);
    loop.run();
    REQUIRE(log == "cannot_connect");
  }

  TEST_CASE_FIXTURE(Dialling, "descriptors run out, and come back") {
    likely("An error in socket(), or in copying the socket, is not that address's failure.");
    dial("127.0.0.1", open);
    loop.run();
    const auto before = open_descriptors();
    for (const std::size_t spare : {0U, 1U}) {
      const Shortage shortage(spare);
      log.clear();
      dial("127.0.0.1", open);
      try {
        loop.run();
      } catch (const std::system_error& error) {
        // The handout has the copy made "as serve_tcp does", and that throws if it cannot be.
        if (spare == 0 || error.code() != std::errc::too_many_files_open) {
          throw;
        }
        continue;
      }
      INFO("with ", spare, " to spare: ", log);
      REQUIRE((log == "cannot_connect" || (spare == 1 && log == "connected")));
    }
    log.clear();
    dial("127.0.0.1", open);
    loop.run();
    REQUIRE(log == "connected");
    REQUIRE(open_descriptors() == before);
  }

  TEST_CASE_FIXTURE(Dialling, "an address that has refused is tried first the next time too") {
    likely("address_remembered",
           "A dial goes by what happened to an earlier one. Each tries every address, in order.");
    const Port first(false, "127.0.1.2", open.number);
    dial("127.0.1.2 127.0.0.1", open);
    loop.run();
    check("listen", ::listen(first.socket.get(), 1));
    dial("127.0.1.2 127.0.0.1", open);
    loop.run();
    REQUIRE(log == "connected connected");
    spin_until(
        [&] {
          return clients_waiting(first.socket.get()) + clients_waiting(open.socket.get()) == 2;
        },
        "both connections to arrive");
    REQUIRE(clients_waiting(first.socket.get()) == 1);
  }

  TEST_CASE_FIXTURE(Dialling, "two addresses fail, and the next two would work") {
    likely("next_address_not_tried",
           "After a failure, the next address is not tried with a new socket, or the old one and "
           "its watcher are left open.");
    const Port second(true, "127.0.1.3", open.number);
    const auto before = open_descriptors();
    // The first is loopback's broadcast address, for which connect() fails at once.
    dial("127.255.255.255 127.0.1.2 127.0.0.1 127.0.1.3", open);
    loop.run();
    REQUIRE(log == "connected");
    REQUIRE(open_descriptors() == before);
    likely("address_order",
           "The addresses are not tried in their order, one at a time. They come best first.");
    REQUIRE(clients_waiting(second.socket.get()) == 0);
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
