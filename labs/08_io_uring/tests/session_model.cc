// The contract of Session, with a pretend kernel that completes operations in any order.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "labs/common/grading/heap.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "session.h"

namespace course::testing {
namespace {

class SessionModel : public Model, Requests {
 public:
  SessionModel() {
    effort(100, 40);
    part("session");
    on("receive_completes 1..70000", kOutside | kRepeated, 5,
       [this](const Step& s) { arrive(s.size(0)); });
    on("receives_complete_until_owed 65535..65537", kOutside, 1, [this](const Step& s) {
      while (started() && !inbox_.empty() && owed().size() < s.size(0)) {
        arrive(s.size(0) - owed().size());
      }
    });
    on("send_completes 1..70000", kOutside | kRepeated, 4,
       [this](const Step& s) { leave(s.size(0)); });
    on("receive_gives_0", kOutside, 1, [this](const Step&) { end_receive(0); });
    sweep(R"(
        repeat {70|1100|4200}
          receive_completes {1|13}
        {|receive_gives_0}
        repeat 300
          send_completes 1)");
    // A client that is always behind.
    sweep(R"(
        {receive_completes 100|receives_complete_until_owed 65535}
        repeat 1200
          receive_completes 4000
          send_completes {3000|4000|70000})");
    part("ending");
    on("receive_fails ECONNRESET|ETIMEDOUT|EHOSTUNREACH|ENOMEM", kOutside, 1,
       [this](const Step& s) { end_receive(error(s[0])); });
    on("send_fails EPIPE|ECONNRESET|ETIMEDOUT|EHOSTUNREACH|ENOMEM", kOutside, 1,
       [this](const Step& s) { end_send(error(s[0])); });
    on("cancel_takes_effect", kOutside, 2, [this](const Step&) {
      if (failed_) {
        end_receive(-ECANCELED);
        end_send(-ECANCELED);
      }
    });
    // A failure in each state, and each way in which the other operation can then end.
    sweep(R"(
        {receive_completes 9|receives_complete_until_owed 65535|receives_complete_until_owed 65536}
        {|send_completes 1|receive_gives_0}
        {receive_fails ECONNRESET|send_fails EPIPE}
        {receive_completes 9|receive_gives_0|send_completes 1|send_completes 70000|send_fails EPIPE}
        cancel_takes_effect)");
  }

 private:
  static int error(const std::string& name) {
    const std::map<std::string, int> numbers{{"EPIPE", EPIPE},
                                             {"ECONNRESET", ECONNRESET},
                                             {"ETIMEDOUT", ETIMEDOUT},
                                             {"EHOSTUNREACH", EHOSTUNREACH},
                                             {"ENOMEM", ENOMEM}};
    return -numbers.at(name);
  }

  [[nodiscard]] std::string_view owed() const { return std::string_view(received_).substr(sent_); }

  bool started() {
    if (!std::exchange(started_, true)) {
      session_.start();
      at_start_ = bytes_in_use();  // Its receive buffer may have any size.
    }
    return true;
  }

  void accept(int /*listener*/) override { broke("It asked for an accept."); }

  void receive(int fd, std::span<char> into) override {
    expect(fd == fd_ && !into.empty(), "It asked to receive nothing, or on another descriptor.");
    expect(!failed_, "It asked for a receive after it had failed.");
    expect(!ended_, "It asked for a receive after the end of the stream.");
    expect(inbox_.empty(), "It asked for a second receive, with one in flight.");
    expect(owed().size() < Session::kHighWater, "It asked for a receive with kHighWater owed.");
    inbox_ = into;
  }

  void send(int fd, std::string_view bytes) override {
    expect(fd == fd_ && !bytes.empty(), "It asked to send nothing, or on another descriptor.");
    expect(!failed_, "It asked for a send after it had failed.");
    expect(outbox_.empty(), "It asked for a second send, which could overtake the first.");
    expect_bytes("What it asked to send", bytes, owed().substr(0, bytes.size()));
    outbox_ = bytes;
  }

  void cancel(int fd, Operation operation) override {
    const bool is_send = operation == Operation::kSend;
    expect(fd == fd_ && failed_, "It asked for a cancel, and had not failed.");
    expect(is_send ? !outbox_.empty() : !inbox_.empty(), "It cancelled what is not in flight.");
    cancelled_ = true;
  }

  void arrive(std::size_t most) {
    if (started() && !inbox_.empty()) {
      const std::string bytes = some_bytes(std::min(most, inbox_.size()));
      bytes.copy(inbox_.data(), bytes.size());
      received_ += bytes;
      end_receive(static_cast<int>(bytes.size()));
    }
  }

  void leave(std::size_t most) {
    const std::size_t count = std::min(most, outbox_.size());
    sent_ += count;
    end_send(static_cast<int>(count));
  }

  void end_receive(int result) {
    if (started() && !std::exchange(inbox_, {}).empty()) {
      failed_ = failed_ || result < 0;
      ended_ = result == 0;
      session_.on_received(result);
      verify();
    }
  }

  void end_send(int result) {
    if (!std::exchange(outbox_, {}).empty()) {
      failed_ = failed_ || result < 0;
      session_.on_sent(result);
      verify();
    }
  }

  void verify() override {
    started();
    const bool in_flight = !inbox_.empty() || !outbox_.empty();
    if (failed_) {
      // shutdown() hurries an operation as surely as a cancel does.
      expect(!in_flight || cancelled_ || at_end(pair_.client),
             "It has failed, and has not cancelled the operation that is still in flight.");
    } else {
      expect(owed().empty() || !outbox_.empty(), "Bytes are owed, and no send is in flight.");
      expect(ended_ || owed().size() >= Session::kHighWater || !inbox_.empty(),
             "Less than kHighWater is owed, and no receive is in flight.");
    }
    if (covers("buffer_lifetime")) {
      if (!inbox_.empty()) {
        std::memset(inbox_.data(), '?', inbox_.size());  // as the kernel may
      }
      expect(owed().starts_with(outbox_), "The bytes of a send changed in flight.");
    }
    if (covers("ending")) {
      expect_truth("finished()", session_.finished(), !in_flight && (failed_ || ended_));
    }
  }

  void finish() override {
    const long kept = bytes_in_use() - at_start_ - static_cast<long>(received_.capacity());
    expect(sent_ < 3'000'000 || kept < 2'500'000,
           "It holds megabytes, and is owed little. Its memory follows what it has sent.");
    while (!outbox_.empty()) {
      leave(outbox_.size());
    }
  }

  long at_start_ = 0;
  SocketPair pair_ = nonblocking_pair();
  int fd_ = pair_.server.get();
  std::span<char> inbox_;    // of the receive in flight
  std::string_view outbox_;  // of the send in flight
  std::string received_;
  std::size_t sent_ = 0;
  bool started_ = false;
  bool ended_ = false;
  bool failed_ = false;
  bool cancelled_ = false;
  Session session_{std::move(pair_.server), *this};
};

const Registered<SessionModel> registered("Session");

}  // namespace
}  // namespace course::testing
