// The contract of Promise. Each name starts as a promise that is not settled.

#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "labs/common/testing/model.h"
#include "promise.h"

#define NAME " a|b|c|d"

namespace course::testing {
namespace {

using Text = Promise<std::string>;

class PromiseModel : public Model {
 public:
  PromiseModel() {
    effort(150, 300);
    part("promises");
    on("resolve" NAME, kAnywhere, 3, [this](const Step& s) {
      const std::string value = fresh("value");
      settle(find(s[0]).shadow, value);
      find(s[0]).real.resolve(value);
    });
    on("reject" NAME, kAnywhere, 3, [this](const Step& s) {
      const std::string error = fresh("error");
      settle(find(s[0]).shadow, error);
      find(s[0]).real.reject(std::make_exception_ptr(std::runtime_error(error)));
    });
    on("when_settled" NAME " ...", kAnywhere | kRepeated, 3, [this](const Step& s) {
      const Reaction* reaction = react(s, nullptr, "");
      find(s[0]).real.when_settled([this, reaction, &s](const Outcome<std::string>& outcome) {
        called(reaction, s, outcome ? *outcome : message_of(outcome.error()));
      });
    });
    // The second name is given to the new promise. Its function returns a value, throws, or returns
    // the promise of that name.
    on("then" NAME NAME " value|throw|a|b|c|d ...", kAnywhere | kRepeated, 3,
       [this](const Step& s) { chain(s, "value"); });
    on("recover" NAME NAME " value|throw|a|b|c|d ...", kAnywhere | kRepeated, 2,
       [this](const Step& s) { chain(s, "error"); });
    on("forget" NAME, kAnywhere, 2, [this](const Step& s) { named_.erase(s[0]); });
    on("run", kOutside, 3, [this](const Step&) { run(); });
    // The first of a crowd adds to it.
    sweep(R"(
        when_settled c
        {|resolve a|reject a}
        when_settled a
          when_settled a
          resolve c
        repeat 1100
          {when_settled a|recover a b value}
        {reject|resolve} a
        run
        when_settled a)");
    // Two long chains take turns.
    sweep(R"(
        then d a value
        then d b value
        repeat 300
          {then a a value|recover a a value|then a a c}
          then b b value
          when_settled b
        {resolve|reject} d
        resolve c)");
    // Nobody heeds a crowd of rejections, but for the last.
    sweep(R"(
        repeat 1100
          then a b value
        when_settled b
        reject a
        run
        reject c)");
  }

 private:
  struct Reaction;
  struct Shadow {
    std::string outcome;  // "value 1 ..." or "error 2 ...", once it is settled
    std::vector<const Reaction*> reactions;
  };
  struct Reaction {
    std::string label;
    Shadow* from;
    Shadow* to;
    std::string only;  // the kind of outcome that its function is for
  };
  struct Named {
    Text real;
    Shadow* shadow;
  };

  // Too long for a string to keep inside itself, so that one which has been moved from is empty.
  std::string fresh(const std::string& kind) {
    return kind + " number " + std::to_string(++count_) + " of this test";
  }

  Named& find(const std::string& name) {
    if (!named_.contains(name)) {
      named_.emplace(name, Named{.real = Text(loop_), .shadow = &shadows_.emplace_back()});
    }
    return named_.at(name);
  }

  void settle(Shadow* shadow, const std::string& outcome) {
    if (shadow->outcome.empty()) {
      shadow->outcome = outcome;
      due_.insert(due_.end(), shadow->reactions.begin(), shadow->reactions.end());
      unreported_.push_back(shadow);
    }
  }

  const Reaction* add(Reaction reaction) {
    const Reaction* added = &reactions_.emplace_back(std::move(reaction));
    added->from->reactions.push_back(added);
    if (!added->from->outcome.empty()) {
      due_.push_back(added);
    }
    return added;
  }

  const Reaction* react(const Step& step, Shadow* to, const std::string& only) {
    return add({.label = "`" + step.verb + " " + step[0] + "`",
                .from = find(step[0]).shadow,
                .to = to,
                .only = only});
  }

  // The next function to be called. Outcomes that are only passed on take a microtask too.
  const Reaction* next() {
    while (!due_.empty()) {
      const Reaction* first = due_.front();
      due_.pop_front();
      if (first->from->outcome.starts_with(first->only)) {
        return first;
      }
      settle(first->to, first->from->outcome);
    }
    return nullptr;
  }

  void called(const Reaction* reaction, const Step& step, const std::string& outcome) {
    expect(running_ && !inside_, "A continuation was called at once, and not as a microtask.");
    if (const Reaction* wanted = next(); wanted != reaction) {
      broke("It called " + reaction->label + ", when the next continuation was " +
            (wanted == nullptr
                 ? "none"
                 : wanted->label +
                       (wanted->label == reaction->label ? " (another of that name)" : "")) +
            ".");
    }
    expect_text("What " + reaction->label + " is given", outcome, reaction->from->outcome);
    inside_ = true;
    play_body(step);
    inside_ = false;
  }

  void chain(const Step& step, const std::string& only) {
    Shadow* to = &shadows_.emplace_back();
    const Reaction* reaction = react(step, to, only);
    const auto value = [this, reaction, to, &step](const std::string& given) {
      called(reaction, step, given);
      const std::string outcome = fresh(step[2] == "throw" ? "error" : "value");
      settle(to, outcome);
      return step[2] == "throw" ? throw std::runtime_error(outcome) : outcome;
    };
    const auto promise = [this, reaction, to, &step](const std::string& given) {
      called(reaction, step, given);
      add({.label = "", .from = find(step[2]).shadow, .to = to, .only = "nothing"});
      return find(step[2]).real;
    };
    const auto with = [&](auto function) {
      const Text& from = find(step[0]).real;
      return only == "value" ? from.then(function)
                             : from.recover([function](const std::exception_ptr& error) {
                                 return function(message_of(error));
                               });
    };
    Text made = step[2].size() == 1 ? with(promise) : with(value);
    named_.insert_or_assign(step[1], Named{.real = std::move(made), .shadow = to});
  }

  void run() {
    std::multiset<std::string> thrown;
    running_ = true;
    for (bool threw = true; std::exchange(threw, false);) {
      try {
        loop_.run();
      } catch (const std::runtime_error& error) {
        thrown.insert(error.what());
        threw = true;
      }
    }
    running_ = false;
    if (const Reaction* left = next()) {
      broke("run() returned, and " + left->label + " had not been called.");
    }
    for (const Shadow* each : std::exchange(unreported_, {})) {
      if (each->outcome.starts_with("error") && each->reactions.empty()) {
        expect(!thrown.extract(each->outcome).empty(),
               "A promise was rejected and has no continuation, but run() did not throw that.");
      }
    }
    expect(
        thrown.empty(),
        "run() threw a rejection that has a continuation, does not count, or was thrown before.");
  }

  void finish() override { run(); }

  EventLoop loop_;
  std::deque<Shadow> shadows_;
  std::deque<Reaction> reactions_;
  std::deque<const Reaction*> due_;
  std::vector<const Shadow*> unreported_;
  std::map<std::string, Named> named_;
  long count_ = 0;
  bool running_ = false;
  bool inside_ = false;
};

const Registered<PromiseModel> registered("Promise");

}  // namespace
}  // namespace course::testing
