// The contract of Connection. The kernel says what each call did.

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstddef>
#include <string>
#include <utility>

#include "connection.h"
#include "labs/common/error.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

class ConnectionModel : public Model {
 public:
  ConnectionModel() {
    effort(150, 40);
    part("connection_io");
    on("client_sends 1..150000", kOutside, 4, [this](const Step& s) {
      const std::string bytes = some_bytes(s.size(0));
      sent_ += bytes.substr(0, put(client_, bytes));
    });
    on("client_reads 1..150000", kOutside | kRepeated, 2,
       [this](const Step& s) { read(s.size(0)); });
    on("receive", kOutside | kRepeated, 5, [this](const Step&) { receive(); });
    on("flush", kOutside | kRepeated, 3, [this](const Step&) { flush(); });
    on("receive_until_owed 65535..65537", kOutside | kRepeated, 1,
       [this](const Step& s) { owe(s.size(0)); });
    on("socket_gains_room", kOutside, 1, [this](const Step&) { set_send_buffer(fd_, 100'000); });
    on("byte_is_received", kOutside | kRepeated, 1, [this](const Step&) {
      const std::string byte = some_bytes(1);
      sent_ += byte.substr(0, put(client_, byte));
      receive();
    });
    // Calls that move nothing, however many, change nothing.
    sweep(R"(
        {|client_sends 30000|receive_until_owed 65536}
        repeat 4200
          receive
          flush
        client_reads 150000
        flush
        byte_is_received)");
    sweep(R"(
        {|socket_gains_room}
        repeat {70|1100}
          byte_is_received
        flush)");
    // A slow reader keeps it near the high-water mark.
    sweep(R"(
        repeat 70
          receive_until_owed 65537
          flush
          client_reads {3000|150000})");
    part("connection_end");
    on("client_half_closes", kOutside, 2,
       [this](const Step&) { ::shutdown(client_.get(), SHUT_WR); });
    // If the client has bytes unread, this is a reset.
    on("client_closes", kOutside, 1, [this](const Step&) { close_client(); });
    // Every call then fails, and not with ECONNRESET or EPIPE.
    on("socket_breaks", kOutside, 1, [this](const Step&) {
      close_client();
      const Fd unconnected(check("socket", ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0)));
      ::dup2(unconnected.get(), fd_);
      broken_ = true;
    });
    sweep(R"(
        {byte_is_received|receive_until_owed 65535|receive_until_owed 65536}
        {|flush}
        {|client_half_closes}
        receive
        {|client_closes|socket_breaks}
        repeat 70
          receive
          flush
        repeat 40
          client_reads 150000
          flush
          receive)");
  }

 private:
  [[nodiscard]] std::size_t owed() const { return received_ - flushed_; }
  [[nodiscard]] bool reading() const { return !failed_ && !ended_; }
  [[nodiscard]] bool would_read() const { return reading() && owed() < Connection::kHighWater; }

  void close_client() {
    client_.close();
    read_ = flushed_;
  }

  void read(std::size_t most) {
    const std::string bytes = take(client_, most);
    expect_bytes("What the client read", bytes,
                 std::string_view(sent_).substr(read_, bytes.size()));
    read_ += bytes.size();
  }

  void receive() {
    const std::size_t waiting = unread(fd_);
    const bool has_error = broken_ || shows(fd_, POLLERR);
    const bool has_end = shows(fd_, POLLRDHUP);
    const std::size_t count = connection_.receive();
    if (!would_read()) {
      expect(count == 0 && unread(fd_) == waiting,
             "receive() read from the socket, though wants_read() should be false.");
      return;
    }
    expect_number("The result of receive()", count, waiting - unread(fd_));
    expect(count <= Connection::kHighWater, "receive() read more than kHighWater bytes.");
    expect(count > 0 || waiting == 0 || has_error, "receive() read nothing, with bytes waiting.");
    expect(!client_ || unread(client_.get()) == flushed_ - read_, "receive() sent something.");
    received_ += count;
    failed_ = count == 0 && has_error;
    ended_ = count == 0 && has_end;
  }

  void flush() {
    const std::size_t count = connection_.flush();
    if (!client_) {
      expect_number("The result of flush(), on a socket that has failed,", count, 0);
      // With nothing owed, it may or may not have tried the socket.
      failed_ = failed_ || owed() > 0 || (!ended_ && connection_.finished());
      return;
    }
    expect_number("The result of flush()", count, unread(client_.get()) + read_ - flushed_);
    expect(count <= owed(), "flush() sent more than was owed.");
    flushed_ += count;
    expect(owed() == 0 || !shows(fd_, POLLOUT),
           "flush() returned with bytes still owed, and room in the socket.");
  }

  void owe(std::size_t goal) {
    if (const std::size_t coming = owed() + unread(fd_); coming < goal) {
      const std::string bytes = some_bytes(goal - coming);
      sent_ += bytes.substr(0, put(client_, bytes));
    }
    while (would_read() && unread(fd_) > 0) {
      receive();
    }
  }

  void verify() override {
    const auto when = [this](const char* call) {
      const char* state = failed_ ? "a failed call" : (ended_ ? "the end of the stream" : nullptr);
      return "With " + std::to_string(owed()) + (owed() == 1 ? " byte owed" : " bytes owed") +
             (state ? std::string(", after ") + state : "") + ", " + call;
    };
    expect_truth(when("wants_read()"), connection_.wants_read(), would_read());
    expect_truth(when("wants_write()"), connection_.wants_write(), owed() > 0 && !failed_);
    if (covers("connection_end")) {
      const bool nothing_left = !reading() && owed() == 0;
      expect_truth(when("finished()"), connection_.finished(), nothing_left || failed_);
    }
  }

  void finish() override {
    if (client_) {
      set_send_buffer(fd_, 100'000);
      read(sent_.size());
      flush();
      read(sent_.size());
    }
  }

  SocketPair pair_ = nonblocking_pair();
  Fd& client_ = pair_.client;
  int fd_ = pair_.server.get();
  Connection connection_{std::move(pair_.server)};
  std::string sent_;  // by the client. The three counts are places in it.
  std::size_t received_ = 0;
  std::size_t flushed_ = 0;
  std::size_t read_ = 0;
  bool ended_ = false;
  bool failed_ = false;
  bool broken_ = false;
};

const Registered<ConnectionModel> registered("Connection");

}  // namespace
}  // namespace course::testing
