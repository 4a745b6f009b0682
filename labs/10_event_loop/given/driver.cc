// Plays scenarios on your loop, on a virtual clock:  driver epoll|poll MOST_IDS [events]
//
// Each line of input.txt is a scenario that `./lab` has already checked. For each, the grader is
// told its ids, and then " !" and a message if run() threw. With `events`, which is for
// `./lab trace`, it is first told each thing that happens, as "@WHAT MS NUMBER".

#include <sys/eventfd.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <fstream>
#include <istream>
#include <memory>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "event_loop.h"
#include "labs/common/clock.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/grading/receipt.h"
#include "labs/common/runtime/virtual_poller.h"
#include "poller.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

struct Op {
  long number = 0;  // in the order written
  std::string name;
  std::string id;
  std::chrono::milliseconds time{};
  long runs = 0;
  std::vector<Op> body;
};

std::string read_word(std::istream& in) {
  std::string word;
  for (in >> std::ws; in.peek() != ' ' && in.peek() != ')';) {
    word += static_cast<char>(in.get());
  }
  return word;
}

std::vector<Op> read_ops(std::istream& in, long& count) {
  std::vector<Op> ops;
  while ((in >> std::ws).get() == '(') {  // Otherwise that was the ')' around them, or the end.
    Op& op = ops.emplace_back();
    op.number = count++;
    op.name = read_word(in);
    op.id = op.name == "busy" ? "" : read_word(in);
    if (op.name == "busy" || op.name == "timeout" || op.name == "interval") {
      op.time = std::chrono::milliseconds(std::stol(read_word(in)));
    }
    op.runs = op.name == "interval" ? std::stol(read_word(in)) : 0;
    op.body = read_ops(in, count);
  }
  return ops;
}

class Player {
 public:
  Player(std::unique_ptr<Poller> real, std::ostream& out, std::size_t most_ids, bool tells)
      : poller_(new VirtualPoller(std::move(real), clock_)),
        loop_(std::unique_ptr<Poller>(poller_), clock_),
        out_(out),
        ids_left_(most_ids),
        tells_(tells) {
    poller_->on_wait = [this](int timeout_ms) { tell("poll", timeout_ms); };
    poller_->on_return = [this](std::size_t ready) { tell("polled", static_cast<long>(ready)); };
  }

  void play(const std::vector<Op>& ops) {
    perform(ops);
    tell("run", 0);
    loop_.run();
  }

 private:
  // Like a pipe with a byte in it, but one descriptor and not two.
  static Fd readable() { return Fd(check("eventfd", ::eventfd(1, EFD_CLOEXEC))); }

  void tell(const std::string& what, long number) const {
    if (tells_) {
      const auto ms = (clock_.now() - start_) / std::chrono::milliseconds(1);
      receipt.write("@" + what + " " + std::to_string(ms) + " " + std::to_string(number));
    }
  }

  void fire(const Op& op) {
    log(op);
    tell("call", op.number);
    perform(op.body);
    tell("back", op.number);
  }

  void log(const Op& op) {
    if (ids_left_ == 0) {
      throw std::runtime_error("the loop goes on calling callbacks, and was stopped");
    }
    --ids_left_;
    poller_->waits_without_progress = 0;
    out_ << op.id << ' ';
  }

  void perform(const std::vector<Op>& ops) {
    for (const Op& op : ops) {
      try {
        perform(op);
      } catch (...) {
        tell("threw", op.number);
        throw;
      }
    }
  }

  void perform(const Op& op) {
    const auto callback = [this, &op] { fire(op); };
    tell("do", op.number);
    if (op.name == "log") {
      log(op);
    } else if (op.name == "busy") {
      clock_.advance(op.time);
    } else if (op.name == "clear") {
      loop_.clear(newest_[op.id]);
    } else if (op.name == "tick") {
      loop_.next_tick(callback);
    } else if (op.name == "micro") {
      loop_.queue_microtask(callback);
    } else if (op.name == "immediate") {
      newest_[op.id] = loop_.set_immediate(callback);
    } else if (op.name == "timeout") {
      newest_[op.id] = loop_.set_timeout(op.time, callback);
    } else if (op.name == "interval") {
      const auto self = std::make_shared<Handle>();
      newest_[op.id] = *self = loop_.set_interval(op.time, [this, &op, self, run = 0L] mutable {
        fire(op);
        if (++run == op.runs) {
          loop_.clear(*self);
        }
      });
    } else if (op.name == "io") {
      const auto self = std::make_shared<Handle>();
      newest_[op.id] = *self = loop_.watch(readable(), kReadable, [this, &op, self](Events) {
        loop_.close(*self);
        fire(op);
      });
    } else {
      loop_.close(loop_.watch(readable(), 0, [](Events) {}), callback);
    }
  }

  ManualClock clock_;
  Time start_ = clock_.now();
  VirtualPoller* poller_;  // owned by the loop
  EventLoop loop_;
  std::ostream& out_;
  std::size_t ids_left_;
  bool tells_;
  std::unordered_map<std::string, Handle> newest_;
};

}  // namespace course

int main(int argc, char** argv) {
  using namespace course;
  const std::span arguments(argv, argv + argc);
  if (argc != 3 && argc != 4) {
    return 2;
  }
  std::ifstream in("input.txt");
  for (std::string line; std::getline(in, line);) {
    std::ostringstream out;
    try {
      std::istringstream text(line);
      long count = 0;
      const std::vector<Op> ops = read_ops(text, count);
      const bool poll = std::string_view(arguments[1]) == "poll";
      Player(poll ? poll_poller() : epoll_poller(), out, std::stoul(arguments[2]), argc == 4)
          .play(ops);
    } catch (const std::exception& error) {
      out << '!' << error.what();
    }
    receipt.write(out.view());
  }
}
