// The contract of Ring, on the real kernel.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/listener.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "ring.h"

namespace course::testing {
namespace {

using enum Operation;

class RingModel : public Model {
 public:
  RingModel() {
    effort(20);  // The kernel frees a ring some time after it is closed, and limits their memory.
    part("ring");
    on("receive a|b|c", kOutside, 4, [this](const Step& s) { receive(socket(s[0])); });
    on("send a|b|c 1..100000", kOutside, 3,
       [this](const Step& s) { send(socket(s[0]), s.size(1)); });
    on("accept", kOutside, 1, [this](const Step&) {
      if (begin(listener_.get(), kAccept)) {
        ring().accept(listener_.get());
      }
    });
    on("cancel a|b|c receive|send", kOutside, 3, [this](const Step& s) {
      cancel(socket(s[0]).pair.server.get(), s[1] == "send" ? kSend : kReceive);
    });
    on("cancel_accept", kOutside, 1, [this](const Step&) { cancel(listener_.get(), kAccept); });
    on("client_connects", kOutside, 1, [this](const Step&) { connect(); });
    on("client_sends a|b|c 1..100", kOutside, 2, [this](const Step& s) {
      const std::string bytes = some_bytes(s.size(1));
      socket(s[0]).incoming += bytes.substr(0, put(socket(s[0]).pair.client, bytes));
    });
    on("client_closes a|b|c", kOutside, 1,
       [this](const Step& s) { socket(s[0]).pair.client.close(); });
    // As many times as it takes.
    on("wait_for_all_that_can_complete", kOutside, 3, [this](const Step&) { wait(); });
    part("full_queue");
    on("entries 1..8", kFirst, 3,
       [this](const Step& s) { entries_ = ring_ ? entries_ : s.size(0); });
    on("on_many_sockets 2..300 receive|send|cancel|client_sends|client_closes", kOutside, 1,
       [this](const Step& s) {
         for (std::size_t i = 0; i < s.size(0); ++i) {
           Socket& each = socket(std::to_string(i));
           if (s[1] == "cancel") {
             cancel(each.pair.server.get(), kReceive);
           } else if (s[1] == "client_sends") {
             each.incoming += std::string(put(each.pair.client, "x"), 'x');
           } else if (s[1] == "client_closes") {
             each.pair.client.close();
           } else {
             s[1] == "send" ? send(each, 1) : receive(each);
           }
         }
       });
    // More completes at once than the completion queue holds, and then the ring is used again.
    sweep(R"(
        {|entries 3}
        accept
        on_many_sockets 300 receive
        {|send a 1}
        wait_for_all_that_can_complete
        on_many_sockets 300 {cancel|client_sends|client_closes}
        on_many_sockets 300 send
        {client_connects|cancel_accept}
        wait_for_all_that_can_complete
        on_many_sockets 20 receive)");
  }

 private:
  struct Socket {
    SocketPair pair = blocking_pair();
    std::array<char, 64> inbox{};
    std::string incoming;  // sent by its client, and not yet handed out
    std::string outbox;
  };
  using Key = std::pair<int, Operation>;

  Ring& ring() {
    if (!ring_) {
      ring_fd_ = Fd(::dup(listener_.get())).get();  // the lowest that is free
      ring_ = std::make_unique<Ring>(entries_);
    }
    return *ring_;
  }

  Socket& socket(const std::string& name) {
    Socket& found = sockets_[name];
    return *(by_fd_[found.pair.server.get()] = &found);
  }

  bool begin(int fd, Operation operation) {
    const bool is_new = in_flight_.try_emplace({fd, operation}, false).second;
    queued_ += is_new ? 1 : 0;
    return is_new;
  }

  void receive(Socket& each) {
    if (begin(each.pair.server.get(), kReceive)) {
      ring().receive(each.pair.server.get(), each.inbox);
    }
  }

  void send(Socket& each, std::size_t count) {
    if (begin(each.pair.server.get(), kSend)) {
      take(each.pair.client);
      set_send_buffer(each.pair.server.get(), 200'000);  // So that even all of it fits.
      each.outbox = some_bytes(count);
      ring().send(each.pair.server.get(), each.outbox);
      expect(queued_ >= entries_ || unread(each.pair.client.get()) == 0,
             "send() reached the kernel at once, though the queue was not full.");
    }
  }

  void connect() {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    check("getsockname", ::getsockname(listener_.get(), generic, &size));
    const int fd = clients_.emplace_back(::socket(AF_INET, SOCK_STREAM, 0)).get();
    check("connect", eintr::retry([&] { return ::connect(fd, generic, size); }));
  }

  void cancel(int fd, Operation operation) {
    if (const auto found = in_flight_.find({fd, operation}); found != in_flight_.end()) {
      found->second = true;
      ++queued_;
      ring().cancel(fd, operation);
    }
  }

  bool will_complete(const Key& key) {
    if (key.second == kAccept) {
      return !clients_.empty();
    }
    const Socket& each = *by_fd_.at(key.first);
    return key.second == kSend || !each.incoming.empty() || !each.pair.client;
  }

  void wait() {
    for (int idle = 0; true;) {
      std::size_t due = 0;
      for (const auto& [key, cancelled] : in_flight_) {
        due += cancelled || will_complete(key) ? 1 : 0;
      }
      if (due == 0) {
        return;
      }
      const auto completions = ring().wait();
      queued_ = 0;
      for (const Completion& each : completions) {
        complete(each);
      }
      await([this] { return unsubmitted(); });
      idle = completions.empty() ? idle + 1 : 0;
      expect(idle < 5000, "wait() keeps returning nothing, though an operation can complete.");
    }
  }

  // A send has room for all its bytes, so they arrive once the kernel has been given it.
  std::string unsubmitted() {
    for (const auto& [key, cancelled] : in_flight_) {
      if (key.second == kSend && !cancelled) {
        if (const Fd& client = by_fd_.at(key.first)->pair.client;
            client && unread(client.get()) == 0) {
          return "wait() returned, and had not submitted a send that was queued.";
        }
      }
    }
    return "";
  }

  void complete(const Completion& done) {
    expect(done.operation != kCancel, "wait() returned the completion of a cancel.");
    const auto found = in_flight_.extract({done.fd, done.operation});
    expect(!found.empty(), "wait() returned a completion for an operation that is not in flight.");
    if (found.mapped() && (done.result == -ECANCELED || done.result == -EINTR)) {
      return;
    }
    const std::string result = "with the result " + std::to_string(done.result);
    if (!will_complete(found.key())) {
      broke("An operation that was neither ready nor cancelled completed, " + result + ".");
    }
    if (done.operation == kAccept) {
      const Fd client(done.result);
      expect(static_cast<bool>(client), ("An accept completed " + result + ".").c_str());
      expect((::fcntl(client.get(), F_GETFL) & O_NONBLOCK) == 0,
             "An accepted socket is nonblocking.");
      return clients_.pop_front();
    }
    Socket& each = *by_fd_.at(done.fd);
    if (done.result <= 0) {
      expect(!each.pair.client,
             ("On a sound socket, an operation completed " + result + ".").c_str());
    } else if (done.operation == kReceive) {
      const std::size_t count = done.result;
      expect_bytes("What was received", {each.inbox.data(), count}, each.incoming.substr(0, count));
      each.incoming.erase(0, count);
    } else if (each.pair.client) {
      expect_bytes("What was sent", take(each.pair.client), each.outbox.substr(0, done.result));
    }
  }

  void finish() override {
    wait();
    for (const auto& [key, cancelled] : in_flight_) {
      cancel(key.first, key.second);
    }
    wait();
    ring_.reset();
    expect(ring_fd_ < 0 || ::fcntl(ring_fd_, F_GETFD) < 0, "The destructor left the ring open.");
  }

  Fd listener_ = listen_on_loopback(0);
  std::deque<Fd> clients_;  // that are waiting
  std::map<std::string, Socket> sockets_;
  std::map<int, Socket*> by_fd_;
  std::map<Key, bool> in_flight_;  // and whether each has been cancelled
  std::size_t entries_ = 256;
  std::size_t queued_ = 0;  // since the last wait
  int ring_fd_ = -1;
  std::unique_ptr<Ring> ring_;
};

const Registered<RingModel> registered("Ring");

}  // namespace
}  // namespace course::testing
