// Plays async programs on your coroutines, on a virtual clock:  driver POLLER MOST_IDS
//
// Each line of input.txt is a program, in the form that docs/node-order.md describes. For each, the
// grader is told the ids that it logged, and then "!" and a message if run() threw.

#include <chrono>
#include <cstddef>
#include <exception>
#include <fstream>
#include <istream>
#include <map>
#include <memory>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "event_loop.h"
#include "labs/common/clock.h"
#include "labs/common/grading/receipt.h"
#include "labs/common/runtime/virtual_poller.h"
#include "poller.h"
#include "promise.h"
#include "task.h"
#include "timeout.h"
#include "when_all.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

struct Op {
  std::string name;
  std::string id;
  std::chrono::milliseconds time{};
  std::vector<Op> body;
};

std::vector<Op> read_ops(std::istream& in) {
  std::vector<Op> ops;
  while ((in >> std::ws).get() == '(') {  // Otherwise that was the ')' around them, or the end.
    std::vector<std::string> words;
    while ((in >> std::ws).peek() != '(' && in.peek() != ')') {
      for (words.emplace_back(); in.peek() != ' ' && in.peek() != ')';) {
        words.back() += static_cast<char>(in.get());
      }
    }
    Op& op = ops.emplace_back();
    op.name = words.front();
    op.id = words.size() > 1 ? words[1] : "";
    if (op.name == "sleep" || op.name == "timeout") {
      op.time = std::chrono::milliseconds(std::stol(words.back()));
    }
    op.body = read_ops(in);
  }
  return ops;
}

// What a program throws. Its message is the id that a `try` logs.
struct Rejection : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Player {
 public:
  Player(std::unique_ptr<Poller> real, std::ostream& out, std::size_t most_ids)
      : loop_(std::make_unique<VirtualPoller>(std::move(real), clock_), clock_),
        out_(out),
        ids_left_(most_ids) {}

  void play(const std::vector<Op>& ops) {
    perform(ops);
    loop_.run();
  }

 private:
  void log(const std::string& id) {
    if (ids_left_ == 0) {
      throw std::logic_error("it goes on logging, and was stopped");
    }
    --ids_left_;
    out_ << id << ' ';
  }

  // The programs ignore an unhandled rejection of their own. Any other exception ends them.
  static void ignore_rejection(const Promise<Nothing>& promise) {
    promise.when_settled([](const Outcome<Nothing>& outcome) {
      try {
        if (!outcome) {
          std::rethrow_exception(outcome.error());
        }
      } catch (const Rejection&) {
        return;
      }
    });
  }

  const Promise<Nothing>& promise(const std::string& name) {
    const auto [place, is_new] = promises_.try_emplace(name, loop_);
    if (is_new) {
      ignore_rejection(place->second);
    }
    return place->second;
  }

  void perform(const std::vector<Op>& ops) {
    for (const Op& op : ops) {
      perform(op);
    }
  }

  // The ops that do not await.
  void perform(const Op& op) {
    const auto callback = [this, &op] {
      log(op.id);
      perform(op.body);
    };
    if (op.name == "log") {
      log(op.id);
    } else if (op.name == "tick") {
      loop_.next_tick(callback);
    } else if (op.name == "micro") {
      loop_.queue_microtask(callback);
    } else if (op.name == "immediate") {
      loop_.set_immediate(callback);
    } else if (op.name == "timeout") {
      loop_.set_timeout(op.time, callback);
    } else if (op.name == "resolve") {
      promise(op.id).resolve({});
    } else if (op.name == "reject") {
      promise(op.id).reject(std::make_exception_ptr(Rejection(op.id)));
    } else if (op.name == "then") {
      ignore_rejection(promise(op.id).then([this, &op](Nothing) { perform(op.body); }));
    } else if (op.name == "throw") {
      throw Rejection(op.id);
    } else {
      Task<> task = function(op);
      const Promise<Nothing> result = task.promise();
      ignore_rejection(op.name == "async" ? result
                                          : result.then([this, &op](Nothing) { log(op.id); }));
      started_.push_back(std::move(task));
    }
  }

  // An async function. `definition` outlives it, so the reference is safe.
  Task<> function(const Op& definition) {
    for (const Op& statement : definition.body) {
      const bool catches = statement.name == "try";
      const Op& op = catches ? statement.body.front() : statement;
      try {
        if (op.name == "value") {
          co_await resolved(0);
        } else if (op.name == "await") {
          co_await promise(op.id);
        } else if (op.name == "call") {
          co_await function(op);
        } else if (op.name == "sleep") {
          co_await sleep_for(op.time);
        } else if (op.name == "all") {
          co_await when_all(call_each(op.body));
        } else {
          perform(op);
        }
      } catch (const Rejection& rejection) {
        if (!catches) {
          throw;
        }
        log(std::string("caught-") + rejection.what());
      }
    }
  }

  std::vector<Task<>> call_each(const std::vector<Op>& definitions) {
    std::vector<Task<>> tasks;
    tasks.reserve(definitions.size());
    for (const Op& each : definitions) {
      tasks.push_back(function(each));
    }
    return tasks;
  }

  ManualClock clock_;
  EventLoop loop_;
  UseLoop use_{loop_};
  std::ostream& out_;
  std::size_t ids_left_;
  std::map<std::string, Promise<Nothing>> promises_;
  std::vector<Task<>> started_;
};

}  // namespace course

int main(int argc, char** argv) {
  using namespace course;
  const std::span arguments(argv, argv + argc);
  if (argc != 3) {
    return 2;
  }
  std::ifstream in("input.txt");
  for (std::string line; std::getline(in, line);) {
    std::ostringstream out;
    try {
      std::istringstream text(line);
      const std::vector<Op> ops = read_ops(text);
      const bool poll = std::string_view(arguments[1]) == "poll";
      Player(poll ? poll_poller() : epoll_poller(), out, std::stoul(arguments[2])).play(ops);
    } catch (const Rejection& rejection) {
      out << "!run() threw " << rejection.what() << ", as an unhandled rejection";
    } catch (const std::exception& error) {
      out << '!' << error.what();
    }
    receipt.write(out.view());
  }
}
