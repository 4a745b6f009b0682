// The contract of arm() and SignalQueue.

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "labs/common/testing/alarm.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "signal_queue.h"

namespace course::testing {
namespace {

class SignalQueueModel : public Model {
 public:
  SignalQueueModel() {
    effort(40, 1100);
    part("arming");
    on("arm a|b|c real_time|plain", kOutside, 4, [this](const Step& s) { arm_one(s); });
    on("make_blocking a|b|c", kOutside, 1, [this](const Step& s) {
      const int fd = socket(s).server.get();
      ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    });
    part("signal_queue");
    on("byte_arrives a|b|c", kOutside | kRepeated, 5, [this](const Step& s) { arrive(s, true); });
    on("byte_arrives_with_the_queue_full a|b|c", kOutside, 1,
       [this](const Step& s) { arrive(s, false); });
    on("wait_without_sleeping", kOutside, 2, [this](const Step&) { wait(false); });
    // If nothing is waiting, another signal ends it.
    on("wait", kOutside, 2, [this](const Step&) { wait(true); });
    sweep(R"(
        arm a real_time
        arm b real_time
        repeat {32|128|512|2100}
          byte_arrives a
          byte_arrives b
        {|byte_arrives a|byte_arrives_with_the_queue_full b}
        {wait|wait_without_sleeping}
        byte_arrives b
        wait
        byte_arrives_with_the_queue_full a
        wait
        wait_without_sleeping)");
  }

 private:
  SocketPair& socket(const Step& step) {
    if (!sockets_.contains(step[0])) {
      sockets_[step[0]] = nonblocking_pair();
    }
    return sockets_[step[0]];
  }

  SignalQueue& queue() {
    if (!queue_) {
      queue_ = std::make_unique<SignalQueue>(signal_);
    }
    return *queue_;
  }

  void arm_one(const Step& step) {
    const int fd = socket(step).server.get();
    const int blocking = ::fcntl(fd, F_GETFL) & O_NONBLOCK;
    armed_[fd] = step[1] == "plain" ? 0 : signal_;
    arm(fd, armed_[fd]);
    expect((::fcntl(fd, F_GETFL) & O_NONBLOCK) == blocking, "arm() changed O_NONBLOCK.");
    expect_number("The socket's signal", ::fcntl(fd, F_GETSIG), armed_[fd]);
  }

  void arrive(const Step& step, bool has_room) {
    queue();
    const SocketPair& pair = socket(step);
    rlimit usual{};
    ::getrlimit(RLIMIT_SIGPENDING, &usual);
    const rlimit limit{.rlim_cur = has_room ? usual.rlim_cur : 0, .rlim_max = usual.rlim_max};
    ::setrlimit(RLIMIT_SIGPENDING, &limit);
    put(pair.client, "x");
    ::setrlimit(RLIMIT_SIGPENDING, &usual);
    take(pair.server, 1);
    if (const auto found = armed_.find(pair.server.get()); found != armed_.end()) {
      if (found->second != 0 && has_room) {
        named_.push_back(found->first);
      } else {
        sigio_ = true;
      }
    }
  }

  // The kernel's room for signals is shared by all of a user's processes, so it may run out
  // unasked.
  static bool has_sigio() {
    sigset_t pending;
    ::sigpending(&pending);
    return ::sigismember(&pending, SIGIO) == 1;
  }

  void wait(bool may_sleep) {
    const bool will_sleep = may_sleep && named_.empty() && !sigio_;
    bool ran_out = !sigio_ && has_sigio();
    queue();
    SignalQueue::Batch batch;
    const bool was_interrupted = under_alarms(will_sleep, [&] { batch = queue().wait(may_sleep); });
    ran_out = ran_out || (batch.overflowed && named_.size() > 64);  // A handler's array is fixed.
    expect(!will_sleep || was_interrupted, "wait(true) did not sleep, with no signal waiting.");
    expect_truth("The batch's `overflowed`", batch.overflowed, sigio_ || ran_out);
    // After an overflow, every socket is tried anyway.
    if (!batch.overflowed || (!ran_out && !batch.fds.empty())) {
      expect_number("The number of descriptors in the batch", batch.fds.size(), named_.size());
      expect(batch.fds == named_, "The batch has other descriptors, or has them in another order.");
    }
    named_.clear();
    sigio_ = false;
  }

  void finish() override {
    if (queue_) {
      wait(false);
    }
    for (const auto& [fd, signal] : armed_) {  // Or closing its client would raise one more.
      ::fcntl(fd, F_SETFL, 0);
    }
  }

  int signal_ = SIGRTMIN + 2;
  std::unique_ptr<SignalQueue> queue_;
  std::map<std::string, SocketPair> sockets_;
  std::map<int, int> armed_;
  std::vector<int> named_;
  bool sigio_ = false;
};

const Registered<SignalQueueModel> registered("SignalQueue");

}  // namespace
}  // namespace course::testing
