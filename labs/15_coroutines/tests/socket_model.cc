// The contract of Socket. `read` and `write` each start a coroutine, which takes the steps under it
// when its co_await has ended.

#include <sys/socket.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"
#include "socket.h"
#include "task.h"

namespace course::testing {
namespace {

constexpr const char* kReadWaits =
    "A read still waits, though it has bytes, the end of the stream or an error to give.";

class SocketModel : public Model {
 public:
  SocketModel() {
    effort(100);
    part("socket_reads");
    on("read ...", kAnywhere, 5, [this](const Step& s) {
      if (socket_ && !reader_) {
        reader_ = tasks_.size();
        begin([&] { return read(&s); });
      }
    });
    on("peer_sends 1..70000", kAnywhere, 4, [this](const Step& s) {
      if (peer_ && !peer_ended_) {
        const std::string bytes = some_bytes(s.size(0));
        unread_.append(bytes, 0, put(peer_, bytes));
      }
    });
    on("peer_ends", kAnywhere, 1, [this](const Step&) {
      peer_ended_ = true;
      ::shutdown(peer_.get(), SHUT_WR);
    });
    on("turn", kOutside, 4, [this](const Step&) { turn_and_expect_progress(); });
    part("socket_writes");
    on("write 0..200000 ...", kAnywhere, 4, [this](const Step& s) {
      if (socket_ && !writer_) {
        writer_ = tasks_.size();
        begin([&] { return write(&s); });
      }
    });
    on("peer_reads", kAnywhere, 3, [this](const Step&) { peer_reads(); });
    on("peer_closes", kAnywhere, 1, [this](const Step&) {
      if (peer_) {
        undeliverable_ = unread(peer_.get()) < unsent_.size();
        peer_.close();
      }
    });
    sweep(R"(
        {|read}
        {|peer_ends|peer_closes}
        {|turn}
        write {1|200000}
        {|peer_sends 1|peer_closes}
        turn
        read
        turn)");
    part("socket_lifetime");
    on("cancel_read", kAnywhere, 3, [this](const Step&) { cancel(reader_); });
    on("cancel_write", kAnywhere, 3, [this](const Step&) { cancel(writer_); });
    on("destroy", kAnywhere, 1, [this](const Step&) {
      ++calls_;
      socket_.reset();
      --calls_;
    });
  }

 private:
  using Waiter = std::optional<std::size_t>;  // an index of tasks_

  template <typename Call>
  void begin(Call call) {
    const std::size_t index = tasks_.size();
    tasks_.emplace_back();
    ++calls_;
    Task<> task = call();
    --calls_;
    tasks_[index] = std::move(task);
  }

  void cancel(Waiter& waiter) {
    if (waiter) {
      tasks_[*waiter].cancel();
      waiter.reset();
    }
  }

  void resumes(Waiter& waiter, bool threw) {
    expect(calls_ == 0, "A coroutine went on inside a call of Socket, and not from the loop.");
    expect(waiter.has_value(), "A coroutine was resumed after it had been cancelled.");
    expect(!threw || !peer_ || !socket_, "A co_await threw, though the connection has not failed.");
    waiter.reset();
    ++progress_;
  }

  Task<> read(const Step* step) {
    std::optional<std::string> bytes;
    bool threw = false;
    try {
      bytes = co_await socket_->read();
    } catch (const std::system_error&) {
      threw = true;
    }
    resumes(reader_, threw);
    expect(!gave_end_ || (!bytes && !threw), "A read gave std::nullopt, and a later one did not.");
    expect(!read_threw_ || threw, "A read threw, and a later one did not.");
    gave_end_ = !bytes && !threw;
    read_threw_ = threw;
    if (bytes) {
      expect(!bytes->empty(), "A read gave an empty string.");
      expect(unread_.starts_with(*bytes),
             "A read did not give the peer's next bytes. Some were lost, or were given twice.");
      unread_.erase(0, bytes->size());
    } else if (!threw) {
      expect(peer_ended_ || !peer_, "A read gave std::nullopt, but the peer has not finished.");
      expect(unread_.empty(), "A read gave std::nullopt before all the peer's bytes were read.");
    }
    play_body(*step);
  }

  Task<> write(const Step* step) {
    bool threw = false;
    try {
      const std::string bytes = some_bytes(step->size(0));
      unsent_ += bytes;
      undeliverable_ = undeliverable_ || (!peer_ && !bytes.empty());
      co_await socket_->write(bytes);
    } catch (const std::system_error&) {
      threw = true;
    }
    resumes(writer_, threw);
    if (!threw && step->size(0) > 0) {  // A write of no bytes need not wait for earlier ones.
      expect(!undeliverable_,
             "A write did not throw, though the peer closed before the kernel had all its bytes.");
      expect(!peer_ || unread(peer_.get()) == unsent_.size(),
             "A write ended before the kernel had accepted all its bytes.");
    }
    play_body(*step);
  }

  void peer_reads() {
    const std::string bytes = peer_ ? take(peer_) : "";
    expect_bytes("What the peer read", bytes, unsent_.substr(0, bytes.size()));
    unsent_.erase(0, bytes.size());
    progress_ += bytes.size();
  }

  void turn() {
    for (int i = 0; i < 3; ++i) {
      turned_.turn();
    }
  }

  // A read or a write that can end must do so, whatever the other one is waiting for.
  void turn_and_expect_progress() {
    const bool has_news = !unread_.empty() || peer_ended_ || !peer_;
    const bool is_sent = !peer_ || unread(peer_.get()) == unsent_.size();
    const Waiter reader = has_news ? reader_ : std::nullopt;
    const Waiter writer = is_sent ? writer_ : std::nullopt;
    const auto waits = [](const Waiter& then, const Waiter& now) { return then && then == now; };
    turn();
    for (int i = 0; i < 3 && (waits(reader, reader_) || waits(writer, writer_)); ++i) {
      turn();
    }
    expect(!waits(reader, reader_), kReadWaits);
    expect(!waits(writer, writer_),
           "A write still waits, though the kernel has all its bytes, or the peer has gone.");
  }

  void finish() override {
    for (std::size_t before = progress_ + 1; before != progress_;) {
      before = progress_;
      turn();
      peer_reads();
    }
    expect(!writer_, "A write still waits, though the peer has read everything or has gone.");
    expect(!reader_ || (unread_.empty() && !peer_ended_ && peer_ && socket_), kReadWaits);
    expect(unsent_.empty() || !peer_ || !socket_, "Some bytes of a write never reached the peer.");
    cancel(reader_);
    socket_.reset();
    turn();
    expect(turned_.thrown == 0 && !turned_.is_alive(),
           "The Socket was destroyed, but its stream still keeps the loop alive.");
  }

  TurnedLoop turned_;
  UseLoop use_{turned_.loop};
  SocketPair pair_ = nonblocking_pair();
  Fd& peer_ = pair_.client;
  std::unique_ptr<Socket> socket_ = std::make_unique<Socket>(std::move(pair_.server));
  std::vector<Task<>> tasks_;
  Waiter reader_;
  Waiter writer_;
  std::string unread_;  // The peer has sent these, and no read has given them.
  std::string unsent_;  // These have been written, and the peer has not read them.
  std::size_t progress_ = 0;
  int calls_ = 0;  // of Socket's methods, that have not returned
  bool peer_ended_ = false;
  bool undeliverable_ = false;  // The peer has closed, and some written bytes cannot be sent.
  bool gave_end_ = false;
  bool read_threw_ = false;
};

const Registered<SocketModel> registered("Socket");

}  // namespace
}  // namespace course::testing
