// The contracts of send_all() and echo_until_closed(). The steps under a call are the peer's, and
// each comes when the call has gone to sleep. After them, the peer half-closes and reads the rest.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>

#include "echo.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/threads.h"

namespace course::testing {
namespace {

class EchoModel : public Model {
 public:
  EchoModel() {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    ::sigaction(SIGUSR1, &action, nullptr);
    effort(12);
    part("send_all");
    on("send_all 0..100000 ...", kOutside, 4, [this](const Step& s) { send(s); });
    on("peer_reads 1..100000", kInside, 3,
       [this](const Step& s) { when_asleep([&] { read(s.size(0)); }); });
    on("signal", kInside, 3,
       [this](const Step&) { when_asleep([this] { ::tgkill(::getpid(), caller_, SIGUSR1); }); });
    on("signals_between_reads 2..9", kInside, 3, [this](const Step& s) {
      for (long left = s.number(0); left > 0; --left) {
        when_asleep([this] { read(SIZE_MAX); });
        when_asleep([this] { ::tgkill(::getpid(), caller_, SIGUSR1); });
      }
    });
    on("peer_closes", kInside, 3,
       [this](const Step&) { when_asleep([this] { pair_.client.close(); }); });
    part("echo_until_closed");
    on("echo_on_a_socket_whose_reads_fail", kOutside, 1,
       [](const Step&) { echo_until_closed(Fd(::socket(AF_INET, SOCK_STREAM, 0)).get()); });
    on("echo_until_closed ...", kOutside, 5, [this](const Step& s) { echo(s); });
    on("peer_sends 1..100000", kInside, 5, [this](const Step& s) {
      when_asleep([&] {
        const std::string bytes = some_bytes(echoes_ ? s.size(0) : 0);
        owed_ += bytes.substr(0, put(pair_.client, bytes));
      });
    });
  }

 private:
  template <typename Event>
  void when_asleep(Event event) {
    while (!returned_ && !asleep(caller_)) {
      std::this_thread::yield();
    }
    if (!returned_) {
      event();
    }
  }

  void read(std::size_t most) { got_ += take(pair_.client, most); }

  template <typename Call>
  void beside_a_peer(const Step& step, Call call) {
    pair_ = blocking_pair();
    got_.clear();
    returned_ = false;
    std::jthread peer([&] {
      play_body(step);
      when_asleep([this] { has_ended_ = ::shutdown(pair_.client.get(), SHUT_WR) == 0; });
      while (!returned_) {
        read(SIZE_MAX);
        std::this_thread::yield();
      }
    });
    call();
    returned_ = true;
    peer.join();
    read(SIZE_MAX);
    expect(::fcntl(pair_.server.get(), F_GETFD) >= 0, "It closed the socket.");
    expect_bytes("What the peer got", got_, pair_.client ? owed_ : owed_.substr(0, got_.size()));
  }

  void send(const Step& step) {
    owed_ = some_bytes(step.size(0));
    echoes_ = false;
    bool result = false;
    beside_a_peer(step, [&] { result = send_all(pair_.server.get(), owed_); });
    expect(result || !pair_.client, "send_all() returned false, and the peer had not gone.");
    // The socket holds much less than this.
    expect(!result || got_.size() + 50'000 > owed_.size(),
           "send_all() returned true, and the peer had gone before most of it was sent.");
  }

  void echo(const Step& step) {
    owed_.clear();
    echoes_ = true;
    has_ended_ = false;
    beside_a_peer(step, [&] { echo_until_closed(pair_.server.get()); });
    expect(has_ended_ || !pair_.client,
           "echo_until_closed() returned, and the peer had neither finished nor gone.");
  }

  pid_t caller_ = ::gettid();
  SocketPair pair_;
  std::string owed_;
  std::string got_;
  std::atomic<bool> returned_ = false;
  bool echoes_ = false;
  bool has_ended_ = false;
};

const Registered<EchoModel> registered("Blocking");

}  // namespace
}  // namespace course::testing
