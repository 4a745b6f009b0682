#include "acceptor.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/listener.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

bool nonblocking(int fd) { return (check("fcntl", ::fcntl(fd, F_GETFL)) & O_NONBLOCK) != 0; }

// While it lives, this process has no free descriptor.
class Shortage {
 public:
  Shortage() {
    check("getrlimit", ::getrlimit(RLIMIT_NOFILE, &usual_));
    const rlimit low{.rlim_cur = 64, .rlim_max = usual_.rlim_max};
    check("setrlimit", ::setrlimit(RLIMIT_NOFILE, &low));
    while (Fd filler{::open("/dev/null", O_RDONLY)}) {
      fillers_.push_back(std::move(filler));
    }
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() { ::setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
  std::vector<Fd> fillers_;
};

TEST_SUITE("acceptor") {
  TEST_CASE("returns an empty Fd when nobody is waiting") {
    likely("blocking_listener",
           "The listener is left blocking, or EAGAIN is not taken to mean that nobody is waiting.");
    Acceptor acceptor(listen_on_loopback(0));
    REQUIRE(nonblocking(acceptor.fd()));
    REQUIRE(acceptor.accept().get() < 0);
  }

  TEST_CASE("returns each waiting client as a nonblocking socket") {
    likely("blocking_client",
           "An accepted socket is left blocking, or a call does not return exactly one client. "
           "O_NONBLOCK is not inherited.");
    Acceptor acceptor(listen_on_loopback(0));
    REQUIRE(nonblocking(acceptor.fd()));
    const std::array clients{connect_to(acceptor.fd()), connect_to(acceptor.fd())};
    for (const Fd& client : clients) {
      const Fd accepted = acceptor.accept();
      REQUIRE(accepted.get() >= 0);
      REQUIRE(nonblocking(accepted.get()));
      REQUIRE_FALSE(at_end(client));
    }
    REQUIRE(acceptor.accept().get() < 0);
  }

  TEST_CASE("turns every waiting client away when out of descriptors and then recovers") {
    likely(
        "After EMFILE, clients are left in the queue, or the spare descriptor is not taken back.");
    Acceptor acceptor(listen_on_loopback(0));
    REQUIRE(nonblocking(acceptor.fd()));
    for (int shortage_number = 1; shortage_number <= 2; ++shortage_number) {
      CAPTURE(shortage_number);
      const std::array unlucky{connect_to(acceptor.fd()), connect_to(acceptor.fd()),
                               connect_to(acceptor.fd())};
      const Shortage shortage;
      REQUIRE(acceptor.accept().get() < 0);
      REQUIRE(clients_waiting(acceptor.fd()) == 0);
      const bool spare_was_taken_back = !Fd(::open("/dev/null", O_RDONLY));
      REQUIRE(spare_was_taken_back);
    }
    const Fd lucky = connect_to(acceptor.fd());
    REQUIRE(acceptor.accept().get() >= 0);
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
