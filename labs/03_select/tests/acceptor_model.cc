// The contract of Acceptor. In the unit tests, the accept() here stands in for the C library's.

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#include "acceptor.h"
#include "labs/common/error.h"
#include "labs/common/listener.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {

long failures = 0;  // still to come
int failure = 0;

int our_accept4(int, sockaddr*, socklen_t*, int) asm("accept4");
int our_accept4(int fd, sockaddr* address, socklen_t* size, int flags) {
  if (failures > 0) {
    --failures;
    errno = failure;
    return -1;
  }
  return static_cast<int>(::syscall(SYS_accept4, fd, address, size, flags));
}

int our_accept(int, sockaddr*, socklen_t*) asm("accept");
int our_accept(int fd, sockaddr* address, socklen_t* size) {
  return our_accept4(fd, address, size, 0);
}

namespace {

constexpr int kLimit = 48;  // on descriptors, in a shortage. The clients' own are above it.
constexpr std::size_t kMaxWaiting = 600;

class AcceptorModel : public Model {
 public:
  AcceptorModel() {
    effort(12);
    part("acceptor");
    on("client_connects", kOutside, 5, [this](const Step&) { connect(1); });
    on("clients_connect 2..520", kOutside, 1, [this](const Step& s) { connect(s.size(0)); });
    on("accept", kOutside, 4, [this](const Step&) { accept(); });
    on("accept_after_econnaborted 1..1100", kOutside, 2,
       [this](const Step& s) { accept_after(s.number(0), ECONNABORTED); });
    on("accept_after_enfile", kOutside, 1, [this](const Step&) {
      is_short_ = true;
      if (!accept_after(1, ENFILE)) {
        expect_turned_away();
      }
      is_short_ = false;
    });
    on("accept_all_with_free_descriptors 0..2", kOutside, 4,
       [this](const Step& s) { accept_in_a_shortage(s.size(0)); });
    // One shortage after another, with few clients waiting, many or none.
    sweep(R"(
        {|clients_connect 3|clients_connect 270}
        {accept_after_enfile|accept_all_with_free_descriptors 0|accept_all_with_free_descriptors 2}
        clients_connect 2
        {accept|accept_after_econnaborted 1100}
        accept_all_with_free_descriptors 0
        client_connects
        accept)");
  }

 private:
  void connect(std::size_t count) {
    for (; count > 0 && waiting_.size() < kMaxWaiting; --count) {
      const Fd low = connect_to(acceptor_.fd());
      const linger reset{.l_onoff = 1, .l_linger = 0};  // So that none is left in TIME_WAIT.
      ::setsockopt(low.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
      waiting_.emplace_back(check("fcntl", ::fcntl(low.get(), F_DUPFD, kLimit)));
    }
  }

  Fd accept() {
    Fd client = acceptor_.accept();
    if (!client) {
      expect(clients_waiting(acceptor_.fd()) == 0,
             "accept() returned an empty Fd, and left clients waiting.");
      expect(waiting_.empty() || is_short_, "accept() turned clients away, with descriptors free.");
      return client;
    }
    expect(!waiting_.empty() && peer_port(client.get()) == own_port(waiting_.front().get()),
           "accept() returned something other than the next client.");
    expect((::fcntl(client.get(), F_GETFL) & O_NONBLOCK) != 0, "accept() gave a blocking socket.");
    waiting_.pop_front();
    return client;
  }

  Fd accept_after(long count, int error) {
    failures = count;
    failure = error;
    Fd client = accept();
    failures = 0;
    return client;
  }

  // As in a server, whatever is freed meanwhile is taken by something else afterwards.
  void accept_in_a_shortage(std::size_t free) {
    rlimit usual{};
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit low{.rlim_cur = kLimit, .rlim_max = usual.rlim_max};
    check("setrlimit", ::setrlimit(RLIMIT_NOFILE, &low));
    std::vector<Fd> taken;
    while (Fd filler{::open("/dev/null", O_RDONLY)}) {
      taken.push_back(std::move(filler));
    }
    taken.resize(taken.size() - free);
    do {
      is_short_ = free == 0;
      taken.push_back(accept());
      free -= free > 0 ? 1 : 0;
    } while (taken.back());
    expect(!is_short_ || !Fd(::open("/dev/null", O_RDONLY)),
           "accept() gave up its spare descriptor, and did not take it back.");
    is_short_ = false;
    ::setrlimit(RLIMIT_NOFILE, &usual);
    expect_turned_away();
  }

  void expect_turned_away() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      await([this] {
        return at_end(waiting_.front()) ? "" : "A client that was turned away is still open.";
      });
    }
  }

  Acceptor acceptor_{listen_on_loopback(0)};
  std::deque<Fd> waiting_;
  bool is_short_ = false;
};

const Registered<AcceptorModel> registered("Acceptor");

}  // namespace
}  // namespace course::testing
