// Lab 07 in another style: a handler notes each signal, and the loop sleeps in sigsuspend(). After
// an overflow it asks poll() who is ready. It lets newcomers wait when descriptors run out.

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <map>
#include <set>
#include <vector>

#include "support.h"

namespace independent {
namespace {

constexpr size_t kRingSize = std::size_t{64} * 1024;
constexpr int kRoundsPerTurn = 4;

std::array<std::atomic<int>, 64> noted;
std::atomic<size_t> noted_count = 0;
std::atomic<bool> lost_some = false;

void Note(int signal, siginfo_t* info, void* /*context*/) {
  if (signal == SIGIO || noted_count == noted.size()) {
    lost_some = true;
  } else {
    noted.at(noted_count++) = info->si_fd;
  }
}

void Arm(int fd) {
  const f_owner_ex owner = {.type = F_OWNER_TID, .pid = gettid()};
  OrDie(fcntl(fd, F_SETOWN_EX, &owner), "fcntl");
  OrDie(fcntl(fd, F_SETSIG, SIGRTMAX), "fcntl");
  OrDie(fcntl(fd, F_SETFL, O_NONBLOCK | O_ASYNC), "fcntl");
}

class Server {
 public:
  explicit Server(Descriptor listener) : listener_(std::move(listener)) {
    struct sigaction action = {};
    action.sa_sigaction = Note;
    action.sa_flags = SA_SIGINFO;
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGIO);
    sigaddset(&action.sa_mask, SIGRTMAX);
    ours_ = action.sa_mask;
    sigprocmask(SIG_BLOCK, &ours_, &open_);
    OrDie(sigaction(SIGIO, &action, nullptr), "sigaction");
    OrDie(sigaction(SIGRTMAX, &action, nullptr), "sigaction");
    Arm(listener_.fd());
    due_.insert(listener_.fd());
  }

  [[noreturn]] void Run() {
    while (true) {
      for (const int fd : std::exchange(due_, {})) {
        if (fd == listener_.fd()) {
          AdmitAll();
        } else if (peers_.contains(fd)) {
          Serve(peers_.at(fd));
        }
      }
      Listen();
    }
  }

 private:
  void Listen() {
    if (due_.empty()) {
      sigsuspend(&open_);
    }
    sigprocmask(SIG_UNBLOCK, &ours_, nullptr);
    sigprocmask(SIG_BLOCK, &ours_, nullptr);
    for (; noted_count > 0; --noted_count) {
      due_.insert(noted.at(noted_count - 1));
    }
    if (lost_some.exchange(false)) {
      AskWhoIsReady();
    }
  }

  void AskWhoIsReady() {
    std::vector<pollfd> all;
    for (const auto& [fd, peer] : peers_) {
      const int events = (peer.can_pull() ? POLLIN : 0) | (peer.can_push() ? POLLOUT : 0);
      all.push_back({.fd = fd, .events = static_cast<short>(events), .revents = 0});
    }
    while (poll(all.data(), all.size(), 0) < 0 && errno == EINTR) {
    }
    due_.insert(listener_.fd());
    for (const pollfd& each : all) {
      if (each.revents != 0) {
        due_.insert(each.fd);
      }
    }
  }

  void AdmitAll() {
    while (true) {
      Arrival arrival = Accept(listener_, 0);
      if (!arrival.socket.valid()) {
        table_full_ = arrival.table_full;
        return;
      }
      const int fd = arrival.socket.fd();
      Arm(fd);
      peers_.try_emplace(fd, std::move(arrival.socket), kRingSize, Calls::kVectored);
      due_.insert(fd);
    }
  }

  void Serve(Peer& peer) {
    const int fd = peer.fd();
    bool moved = true;
    for (int round = 0; moved && round < kRoundsPerTurn; ++round) {
      const size_t pulled = peer.Pull();
      moved = pulled + peer.Push() > 0;
    }
    if (peer.done()) {
      peers_.erase(fd);
      if (table_full_) {
        due_.insert(listener_.fd());
      }
    } else if (moved) {
      due_.insert(fd);
    }
  }

  Descriptor listener_;
  sigset_t ours_ = {};
  sigset_t open_ = {};
  std::map<int, Peer> peers_;
  std::set<int> due_;
  bool table_full_ = false;
};

}  // namespace
}  // namespace independent

int main(int argc, char** argv) {
  independent::Server(independent::Start(argc, argv, SOMAXCONN, SOCK_NONBLOCK)).Run();
}
