// The contract of TcpStream. The kernel says what has been read and sent.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "labs/10_event_loop/tests/tcp_sweeps.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"
#include "tcp.h"

namespace course::testing {
namespace {

class TcpStreamModel : public Model, TurnedLoop {
 public:
  TcpStreamModel() {
    effort(120, 300);
    part("stream_writes");
    on("write 0..150000", kAnywhere, 3, [this](const Step& s) { write(s.size(0), nullptr); });
    on("write_with_done 0..150000 ...", kAnywhere, 3,
       [this](const Step& s) { write(s.size(0), &s); });
    on("write_a_little_with_done 0..9", kAnywhere | kRepeated, 2,
       [this](const Step& s) { write(s.size(0), &s); });
    on("write_until_queued 65535..65537", kAnywhere, 1, [this](const Step& s) {
      write(20'000, nullptr);
      write(s.size(0) - std::min(s.size(0), queued()), nullptr);
    });
    on("peer_reads 1..150000", kAnywhere, 2, [this](const Step& s) { peer_reads(s.size(0)); });
    on("peer_reads_to_the_last_byte", kOutside, 2, [this](const Step&) { read_all(); });
    on("run_one_iteration", kOutside, 3, [this](const Step&) { iterate(); });
    on("run_until_quiet", kOutside, 2, [this](const Step&) { settle(); });
    on("in_the_next on_data|on_end|on_drain|on_close ...", kAnywhere, 3,
       [this](const Step& s) { bodies_[s[0]] = &s; });
    on("in_the_check_phase ...", kAnywhere, 1, [this](const Step& s) {
      ++immediates_;
      loop.set_immediate([this, &s] {
        --immediates_;
        play_body(s);
      });
    });
    on("peer_sends 1..150000", kAnywhere, 3, [this](const Step& s) {
      const std::string bytes = some_bytes(s.size(0));
      incoming_ += bytes.substr(0, put(peer_, bytes));
    });
    on("in_a_tick ...", kInside, 2,
       [this](const Step& s) { loop.next_tick([this, &s] { play_body(s); }); });
    part("stream_lifetime");
    on("leave_out on_data|on_end|on_drain|on_close", kFirst, 2,
       [this](const Step& s) { left_out_ = stream_ ? left_out_ : s[0]; });
    on("pause", kAnywhere, 2,
       [this](const Step&) { call([this] { paused_ = true, stream().pause(); }); });
    on("resume", kAnywhere, 2,
       [this](const Step&) { call([this] { paused_ = false, stream().resume(); }); });
    on("end", kAnywhere, 2,
       [this](const Step&) { call([this] { ended_ = true, stream().end(); }); });
    on("close", kAnywhere, 1, [this](const Step&) {
      call([this] {
        closed_while_sound_ = closed_while_sound_ || stream().writable();
        dropped_ = true;
        stream().close();
      });
    });
    on("unref", kAnywhere, 1, [this](const Step&) { referenced_ = false, stream().unref(); });
    on("ref", kAnywhere, 1, [this](const Step&) { referenced_ = true, stream().ref(); });
    on("peer_half_closes", kAnywhere, 2, [this](const Step&) {
      ::shutdown(peer_.get(), SHUT_WR);
      peer_ended_ = true;
    });
    // If the peer has bytes unread, this is a reset.
    on("peer_closes", kAnywhere, 1, [this](const Step&) {
      reset_ = reset_ || (!peer_ended_ && unread(peer_.get()) > 0);
      taken_at_last_ = taken();
      peer_.close();
      peer_ended_ = true;
    });
    on("throw", kInside, 1, [](const Step&) { throw Thrown(); });
    on("socket_takes_more_at_once", kFirst, 1, [this](const Step&) {
      if (!stream_) {
        set_send_buffer(fd_, 100'000);
      }
    });
    for (const char* each : kTcpSweeps) {
      sweep(each);
    }
  }

 private:
  struct Write {
    std::size_t end;  // in written_
    bool refused;
    bool called = false;
  };

  TcpStream& stream() {
    if (stream_) {
      return *stream_;
    }
    TcpStream::Handlers handlers;
    const Token kept = token(handlers_gone_);
    if (left_out_ != "on_data") {
      handlers.on_data = [this, kept](TcpStream&, std::string_view bytes) { on_data(bytes); };
    }
    if (left_out_ != "on_end") {
      handlers.on_end = [this, kept](TcpStream&) { on_end(); };
    }
    if (left_out_ != "on_drain") {
      handlers.on_drain = [this, kept](TcpStream&) { on_drain(); };
    }
    if (left_out_ != "on_close") {
      handlers.on_close = [this, kept](TcpStream&, std::error_code error) { on_close(error); };
    }
    stream_ = TcpStream::open(loop, std::move(pair_.server), std::move(handlers));
    // These tell the phases apart. The watcher is newer than the stream's, so it comes after that.
    loop.unref(loop.on_prepare([this] { phase_ = "poll"; }));
    marker_ = loop.watch(std::move(markers_.server), 0, [this](Events) {
      observe();
      phase_ = "pending";
    });
    loop.unref(marker_);
    return *stream_;
  }

  // What is known of it

  [[nodiscard]] std::size_t taken() const {
    return peer_ ? peer_read_ + unread(peer_.get()) : taken_at_last_;
  }
  [[nodiscard]] std::size_t queued() const {
    return dropped_ || failed_ ? 0 : written_.size() - taken();
  }
  [[nodiscard]] bool has_socket() const { return ::fcntl(fd_, F_GETFD) >= 0; }
  [[nodiscard]] bool has_read_all() const { return !has_socket() || unread(fd_) == 0; }
  [[nodiscard]] bool both_have_ended() const {
    return ended_ && queued() == 0 &&
           (left_out_ == "on_end" ? peer_ended_ && has_read_all() : heard_end_);
  }

  void observe() {
    const bool is_writable = stream().writable();
    if (!is_writable && !ended_ && !dropped_ && !failed_) {
      ended_ = left_out_ == "on_end" && peer_ended_ && has_read_all();
      failed_ = !ended_ && !peer_;
    }
    failed_ = failed_ || (!peer_ && queued() > 0 && stream().queued() == 0);
    expect_truth("writable()", is_writable, !ended_ && !dropped_ && !failed_);
    if (peer_ || is_writable) {  // The header does not say when a failure drops the queue.
      expect_number("queued()", stream().queued(), queued());
    }
    if (queued() == 0 && std::exchange(said_enough_, false)) {
      ++drains_allowed_;
    }
    expect(!peer_ || !shows(peer_.get(), POLLRDHUP) || dropped_ || (ended_ && queued() == 0),
           ended_ ? "It shut down or closed the socket, with bytes still queued."
                  : "It shut down or closed the socket, unasked.");
  }

  template <typename Method>
  void call(Method method) {
    observe();
    in_a_method_ = true;
    method();
    in_a_method_ = false;
    observe();
  }

  // The steps

  void write(std::size_t count, const Step* with_done) {
    call([&] {
      const bool refused = !stream().writable();
      const bool was_empty = queued() == 0;
      const std::string bytes = some_bytes(count);
      written_ += refused ? "" : bytes;
      TcpStream::Done done;
      if (with_done != nullptr) {
        Write& write = writes_.emplace_back(written_.size(), refused);
        done = [this, &write, with_done](std::error_code error) {
          on_done(write, error, *with_done);
        };
      }
      const bool result = stream().write(bytes, std::move(done));
      failed_ = failed_ || (!refused && !peer_ && !stream().writable());
      const bool is_enough = !refused && queued() >= TcpStream::kHighWater;
      expect_truth(
          "The result of write(), with " + std::to_string(queued()) + " bytes queued after it,",
          result, !refused && !failed_ && !is_enough);
      expect(!was_empty || queued() == 0 || (peer_ && !shows(fd_, POLLOUT)),
             "write() queued bytes, and had not tried to send them.");
      said_enough_ = said_enough_ || is_enough;
      drain_is_due_ = drain_is_due_ || is_enough;
    });
  }

  std::size_t peer_reads(std::size_t most) {
    const std::string bytes = take(peer_, most);
    expect_bytes("What the peer read", bytes,
                 std::string_view(written_).substr(peer_read_, bytes.size()));
    peer_read_ += bytes.size();
    return bytes.size();
  }

  void iterate() {
    stream();
    phase_ = "pending";
    loop.modify(marker_, kWritable);
    loop.set_immediate([this] { phase_ = "close"; });
    turn();
  }

  void settle() {
    for (int quiet = 0; quiet < 3;) {
      const std::size_t before = calls_ + taken() + unread(fd_);
      iterate();
      quiet = immediates_ == 0 && before == calls_ + taken() + unread(fd_) ? quiet + 1 : 0;
    }
    observe();
    for (const Write& each : writes_) {
      expect(each.called || (!each.refused && queued() > 0 && each.end > taken()),
             "The loop is quiet, and a `done` whose outcome is known has not been called.");
    }
    const bool is_over = dropped_ || failed_ || both_have_ended();
    if (is_over || !has_socket()) {
      expect(!has_socket() || (paused_ && !dropped_ && !failed_ && left_out_ == "on_end"),
             "The loop is quiet, and it has not closed its socket.");
      expect(is_over || !peer_, "It closed its socket, though it had neither failed nor ended.");
      expect(has_socket() || heard_close_ || left_out_ == "on_close",
             "It has closed, and on_close was not called.");
      expect(has_socket() || handlers_gone_, "It has closed, and kept its handlers.");
      expect(has_socket() || stream_.use_count() == 1,
             "It has closed, and something still keeps it alive.");
    } else {
      expect(queued() == 0 || (peer_ && !shows(fd_, POLLOUT)),
             "The loop is quiet, with bytes queued that a send would take or fail on.");
      expect(paused_ || unread(fd_) == 0,
             "The loop is quiet, with bytes unread, and it is not paused.");
      expect(paused_ || !peer_ended_ || (left_out_ == "on_end" ? ended_ : heard_end_),
             "The loop is quiet, and it has not noticed the peer's end.");
      expect(!ended_ || queued() > 0 || !peer_ || shows(peer_.get(), POLLRDHUP),
             "After end(), all is sent, but the sending side is not shut down.");
      expect(!drain_is_due_ || queued() > 0 || left_out_ == "on_drain",
             "write() said enough, and the queue has emptied, but on_drain was not called.");
    }
    loop.modify(marker_, 0);
    expect_truth("Whether it keeps the loop alive", is_alive(), referenced_ && has_socket());
  }

  void read_all() {
    do {
      iterate();
    } while (peer_reads(written_.size()) > 0);
    settle();
  }

  // Its calls

  void enter(const std::string& name, const std::string& phase) {
    ++calls_;
    if (in_a_method_) {
      broke(name + " was called from inside one of the stream's methods.");
    }
    if (!phase_.empty() && phase_ != phase) {
      broke(name + " was called in the " + phase_ + " phase, and not in the " + phase + " phase.");
    }
    observe();
    if (name != "done" && (heard_close_ || (name != "on_close" && (dropped_ || failed_)))) {
      broke(name + " was called after " +
            (heard_close_ ? "on_close." : "it had been closed, or had failed."));
    }
  }

  void leave(const std::string& name) {
    if (const Step* step = std::exchange(bodies_[name], nullptr)) {
      play_body(*step);
    }
  }

  void on_data(std::string_view bytes) {
    enter("on_data", "poll");
    expect(!paused_, "on_data was called while it was paused.");
    expect(!bytes.empty(), "on_data was called with no bytes.");
    expect_bytes("What on_data got", bytes,
                 std::string_view(incoming_).substr(delivered_, bytes.size()));
    delivered_ += bytes.size();
    leave("on_data");
  }

  void on_end() {
    enter("on_end", phase_);
    expect(!std::exchange(heard_end_, true), "on_end was called twice.");
    expect(!reset_, "on_end was called for a reset, which is a read that fails.");
    expect(peer_ended_ && (delivered_ == incoming_.size() || left_out_ == "on_data"),
           "on_end was called before all of the peer's bytes had been delivered.");
    leave("on_end");
  }

  void on_drain() {
    enter("on_drain", "pending");
    expect(drains_allowed_-- > 0,
           "on_drain was called, though the queue has not emptied since write() said enough.");
    drain_is_due_ = said_enough_;
    leave("on_drain");
  }

  void on_done(Write& write, std::error_code error, const Step& step) {
    enter("done", "pending");
    expect(!std::exchange(write.called, true), "A `done` was called twice.");
    const bool was_taken = !write.refused && write.end <= taken();
    expect(error || was_taken, "A `done` got no error, and the kernel has not taken its bytes.");
    // An empty write to a peer that has gone may fail, or not.
    expect(!error || !was_taken || (!peer_ && write.end == taken()),
           "A `done` got an error, though the kernel had taken its bytes.");
    expect(!error || write.refused || dropped_ || failed_ || !peer_,
           "A `done` got an error, though its bytes could still be sent.");
    play_body(step);
  }

  void on_close(std::error_code error) {
    enter("on_close", "close");
    heard_close_ = true;
    expect(!has_socket(), "on_close was called with the socket still open.");
    expect(!error || (!peer_ && !closed_while_sound_),
           "on_close got an error, and no read or write had failed.");
    expect(error || (!failed_ && (!reset_ || dropped_)),
           "on_close got no error, though a read or write had failed.");
    expect(!error || error == std::errc::connection_reset || error == std::errc::broken_pipe,
           "on_close got another error than that of the read or write that failed.");
    expect(error || dropped_ || both_have_ended(), "It closed before both sides had ended.");
    expect(error || dropped_ || left_out_ == "on_data" || delivered_ == incoming_.size(),
           "It closed with some of the peer's bytes undelivered.");
    for (const Write& each : writes_) {
      expect(each.called || each.refused, "on_close came before the `done` of an earlier write.");
    }
    leave("on_close");
  }

  void verify() override {
    if (stream_) {
      observe();
    }
  }

  void finish() override {
    settle();
    read_all();
  }

  SocketPair pair_ = nonblocking_pair();
  SocketPair markers_ = nonblocking_pair();
  Fd& peer_ = pair_.client;
  int fd_ = pair_.server.get();
  Handle marker_;
  std::string phase_;
  std::string left_out_;
  std::map<std::string, const Step*> bodies_;
  std::string written_;
  std::string incoming_;
  std::deque<Write> writes_;
  std::size_t peer_read_ = 0;
  std::size_t taken_at_last_ = 0;
  std::size_t delivered_ = 0;
  std::size_t calls_ = 0;
  int drains_allowed_ = 0;
  int immediates_ = 0;
  bool said_enough_ = false;
  bool drain_is_due_ = false;
  bool in_a_method_ = false;
  bool paused_ = false;
  bool referenced_ = true;
  bool ended_ = false;    // by end()
  bool dropped_ = false;  // by close()
  bool closed_while_sound_ = false;
  bool failed_ = false;
  bool reset_ = false;  // by the peer, before it had ended
  bool peer_ended_ = false;
  bool heard_end_ = false;
  bool heard_close_ = false;
  bool handlers_gone_ = false;
  std::shared_ptr<TcpStream> stream_;
};

const Registered<TcpStreamModel> registered("TcpStream");

}  // namespace
}  // namespace course::testing
