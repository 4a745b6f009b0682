// The contract of Task, co_await, sleep_for, when_all and with_timeout. `start a` calls a coroutine
// that takes the steps under it, and keeps its Task under the name a. The exact order of microtasks
// is left to the order checks.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "labs/common/testing/model.h"
#include "labs/common/testing/turned_loop.h"
#include "task.h"
#include "timeout.h"
#include "when_all.h"

#define TASK " a|b|c|d"
#define PROMISE " p|q|r"

namespace course::testing {
namespace {

using std::chrono::milliseconds;

struct Failed : Thrown {
  explicit Failed(std::string text) : text(std::move(text)) {}
  std::string text;
};

// What is known of a promise, or of a coroutine.
struct Record {
  std::string label;
  std::string outcome;  // "value 1" or "error 2", once it has one
  long ended = 0;       // how many had ended before it, plus 1
  bool heeded = false;
  bool running = false;
  bool cancelled = false;
  bool detached = false;
  bool locals_gone = false;
  bool frame_gone = false;
  Record* owner = nullptr;  // the coroutine that gave it to when_all or with_timeout
  const Step* waits_at = nullptr;
  std::vector<Record*> awaited;  // what that step waits for
  std::optional<Time> deadline;  // and for how long
  long asked = 0;                // how many had ended when it began to wait

  [[nodiscard]] bool failed() const { return outcome.starts_with("error"); }
};

class TaskModel : public Model {
 public:
  TaskModel() {
    const auto in_coroutine = [](const Step&) {};  // run() takes these steps.
    effort(120);
    part("awaiting");
    on("start" TASK " ...", kAnywhere, 6, [this](const Step& s) { start(s); });
    on("await" PROMISE, kInside, 5, in_coroutine);
    on("await_task" TASK, kInside, 3, in_coroutine);
    on("throw", kInside, 1, in_coroutine);
    on("resolve" PROMISE, kAnywhere, 3, [this](const Step& s) { settle(s[0], "value"); });
    on("reject" PROMISE, kAnywhere, 1, [this](const Step& s) { settle(s[0], "error"); });
    on("renew" PROMISE, kAnywhere, 1, [this](const Step& s) { promises_.erase(s[0]); });
    on("detach" TASK, kAnywhere, 1, [this](const Step& s) { detach(s[0]); });
    on("turn", kOutside, 3, [this](const Step&) { pass(0); });
    part("cancelled_waits");
    on("cancel" TASK, kAnywhere, 3, [this](const Step& s) { cancel(s[0]); });
    part("sleeping");
    on("sleep_for 1..9", kInside, 4, in_coroutine);
    on("time_passes 1..9", kOutside, 3, [this](const Step& s) { pass(s.number(0)); });
    part("when_all");
    on("when_all" TASK TASK TASK, kInside, 5, in_coroutine);
    sweep(R"(
        start a
          await {p|q}
          {|throw|await r}
        start b
          await p
          {|throw|cancel c}
        {|resolve p|reject p}
        start c
          when_all {a b b|b a d}
          await r
        {resolve|reject} q
        resolve p)");
    part("timeouts");
    on("with_timeout" TASK " 1..9", kInside, 5, in_coroutine);
    sweep(R"(
        start a
          {await p|await q}
          {|throw|cancel c}
        start b
          with_timeout a {3|5}
        start c
          with_timeout b 4
          await q
        {|resolve p|reject p}
        {|turn|cancel c})");
  }

 private:
  struct NamedTask {
    Task<std::string> real;
    Record* record = nullptr;
  };
  struct NamedPromise {
    Promise<std::string> real;
    Record* record;
  };

  Record* new_record(const std::string& label) {
    Record* record = &records_.emplace_back();
    record->label = label;
    return record;
  }

  const std::string& end(Record* record, const std::string& kind) {
    record->ended = ++ended_;
    return record->outcome = kind + " " + std::to_string(ended_);
  }

  NamedPromise& promise(const std::string& name) {
    if (!promises_.contains(name)) {
      promises_.emplace(name, NamedPromise{.real = Promise<std::string>(turned_.loop),
                                           .record = new_record(name)});
    }
    return promises_.at(name);
  }

  void settle(const std::string& name, const std::string& kind) {
    const auto& [real, record] = promise(name);
    if (record->outcome.empty() && kind == "value") {
      real.resolve(end(record, kind));
    } else if (record->outcome.empty()) {
      real.when_settled([](const auto&) {});  // Lab 10 answers for a promise that nobody heeds.
      record->heeded = true;
      real.reject(std::make_exception_ptr(Failed(end(record, kind))));
    }
  }

  static bool is_within(const Record* inner, const Record* outer) {
    return inner != nullptr && (inner == outer || is_within(inner->owner, outer));
  }

  // Whether the name has a Task, and neither it nor one that it owns is running.
  [[nodiscard]] bool is_at_rest(const std::string& name) const {
    return tasks_.contains(name) && std::ranges::none_of(records_, [&](const Record& each) {
             return each.running && is_within(&each, tasks_.at(name).record);
           });
  }

  void start(const Step& step) {
    if (records_.size() > 200) {
      return;
    }
    Record* record = new_record("Coroutine " + step[0]);
    Task<std::string> task = run(step.body, record, token(record->frame_gone));
    expect(record->waits_at != nullptr || record->ended > 0, "A coroutine did not begin at once.");
    cancel(step[0]);
    if (tasks_.contains(step[0])) {
      detach(step[0]);
    }
    tasks_[step[0]] = {.real = std::move(task), .record = record};
  }

  void detach(const std::string& name) {
    if (auto found = tasks_.extract(name)) {
      found.mapped().record->detached = true;
      found.mapped().real.detach();
    }
  }

  void cancel(const std::string& name) {
    if (covers("cancelled_waits") && is_at_rest(name)) {
      const Record* record = tasks_.at(name).record;
      tasks_.erase(name);
      expect(record->frame_gone, "A Task was destroyed, and its frame was not.");
      expect_stopped(record, "when its owner was cancelled");
    }
  }

  void expect_stopped(const Record* outer, const std::string& when) {
    for (Record& each : records_) {
      if (is_within(&each, outer) && each.ended == 0) {
        each.cancelled = true;
        if (!each.locals_gone) {
          broke(each.label + " was not cancelled " + when + ".");
        }
      }
    }
  }

  // Takes the named tasks that are at rest, for `owner` to give to when_all or with_timeout.
  std::vector<Task<std::string>> take(Record* owner, const std::vector<std::string>& names) {
    std::vector<Task<std::string>> taken;
    for (const std::string& name : names) {
      if (is_at_rest(name)) {
        auto found = tasks_.extract(name);
        found.mapped().record->owner = owner;
        owner->awaited.push_back(found.mapped().record);
        taken.push_back(std::move(found.mapped().real));
      }
    }
    return taken;
  }

  void suspends(Record* self, const Step& step, long ms = 0) {
    self->running = false;
    self->waits_at = &step;
    self->asked = ended_;
    self->deadline.reset();
    if (ms > 0) {
      self->deadline = turned_.clock.now() + milliseconds(ms);
    }
    for (Record* each : self->awaited) {
      each->heeded = true;
    }
  }

  // What the co_await should give now, or "" if it should go on waiting.
  [[nodiscard]] std::string wanted_by(const Record& self) const {
    const Record* first_failure = nullptr;
    std::string values;
    bool all_ended = self.waits_at->verb != "sleep_for";
    for (const Record* each : self.awaited) {
      const auto heard = [&](const Record* of) { return std::max(of->ended, self.asked); };
      if (each->failed() && (first_failure == nullptr || heard(each) < heard(first_failure))) {
        first_failure = each;
      }
      all_ended = all_ended && each->ended > 0;
      values += each->outcome;
    }
    if (first_failure != nullptr) {
      return first_failure->outcome;
    }
    if (all_ended) {
      return "[" + values + "]";
    }
    if (self.deadline && *self.deadline <= turned_.clock.now()) {
      return self.awaited.empty() ? "[]" : "TimedOut";
    }
    return "";
  }

  void resumes(Record* self, const std::string& got) {
    const std::string at = "`" + self->waits_at->verb + "`";
    expect(!self->cancelled, "A coroutine was resumed after it had been cancelled.");
    if (!in_loop_ || std::ranges::any_of(records_, &Record::running)) {
      broke(self->label + " went on from " + at + " at once, and not in a microtask of its own.");
    }
    if (wanted_by(*self).empty()) {
      broke(self->label + " went on from " + at + " too early, with " + got + ".");
    }
    expect_text("What " + at + " gives", got, wanted_by(*self));
    for (const Record* each : std::exchange(self->awaited, {})) {
      if (each->owner == self) {
        expect_stopped(each, "when " + at + " ended");
      }
    }
    self->waits_at = nullptr;
    self->running = true;
  }

  Task<std::string> run(std::vector<Step> steps, Record* self, Token /*in the frame*/ parameter) {
    const Token local = token(self->locals_gone);
    self->running = true;
    for (const Step& step : steps) {
      if (step.verb == "throw") {
        self->running = false;
        throw Failed(end(self, "error"));
      }
      std::string got;
      try {
        if (step.verb == "await") {
          self->awaited = {promise(step[0]).record};
          suspends(self, step);
          const Promise<std::string> awaited = promise(step[0]).real;
          got = co_await awaited;
        } else if (step.verb == "await_task" && tasks_.contains(step[0])) {
          self->awaited = {tasks_.at(step[0]).record};
          suspends(self, step);
          const Task<std::string>& awaited = tasks_.at(step[0]).real;
          got = co_await awaited.promise();
        } else if (step.verb == "sleep_for") {
          suspends(self, step, step.number(0));
          co_await sleep_for(milliseconds(step.number(0)));
        } else if (step.verb == "when_all") {
          const auto all = when_all(take(self, step.words));
          suspends(self, step);
          const std::vector<std::string> values = co_await all;
          for (const std::string& each : values) {
            got += each;
          }
        } else if (step.verb == "with_timeout" && is_at_rest(step[0])) {
          auto taken = take(self, {step[0]});
          const auto limited = with_timeout(std::move(taken[0]), milliseconds(step.number(1)));
          suspends(self, step, step.number(1));
          got = co_await limited;
        } else {
          play_body({.verb = "", .words = {}, .body = {step}});
          continue;
        }
        got = std::string("[").append(got).append("]");
      } catch (const Failed& failure) {
        got = failure.text;
      } catch (const TimedOut&) {
        got = "TimedOut";
      } catch (const std::exception& error) {
        got = error.what();
      }
      resumes(self, got);
    }
    self->running = false;
    co_return end(self, "value");
  }

  void pass(long ms) {
    in_loop_ = true;
    if (ms > 0) {
      turned_.sleep(ms);
    }
    turned_.turn();
    turned_.turn();
    in_loop_ = false;
    long unheeded = 0;
    long failed = 0;
    for (const Record& each : records_) {
      if (each.waits_at != nullptr && !each.cancelled && each.locals_gone) {
        broke(each.label + " was destroyed while it waited, though nothing had cancelled it.");
      }
      if (each.waits_at != nullptr && !each.cancelled && !wanted_by(each).empty()) {
        broke(each.label + " still waits at `" + each.waits_at->verb + "`. It should have got " +
              wanted_by(each) + ".");
      }
      if (each.detached && each.ended > 0 && !each.frame_gone) {
        broke(each.label + " is detached and has ended, but its frame still exists.");
      }
      if (each.failed() && judged_.insert(&each).second) {
        ++failed;
        unheeded += each.heeded ? 0 : 1;
      }
    }
    // One that was first awaited in a later phase may have been reported before that.
    const long thrown = std::exchange(turned_.thrown, 0);
    expect(thrown >= unheeded, "A coroutine threw, nobody awaited it, and run() did not throw.");
    expect(thrown <= failed, "run() threw more exceptions than the coroutines did.");
  }

  void finish() override {
    pass(covers("sleeping") || covers("timeouts") ? 20 : 0);
    while (covers("cancelled_waits") && !tasks_.empty()) {
      cancel(std::string(tasks_.begin()->first));
    }
    pass(0);
    const bool has_timer = std::ranges::any_of(records_, [](const Record& each) {
      return each.waits_at != nullptr && !each.cancelled && each.deadline;
    });
    expect(has_timer || !turned_.is_alive(),
           "No coroutine is waiting for a timer, but something still keeps the loop alive.");
  }

  std::deque<Record> records_;
  std::set<const Record*> judged_;
  TurnedLoop turned_;
  UseLoop use_{turned_.loop};
  std::map<std::string, NamedPromise> promises_;
  std::map<std::string, NamedTask> tasks_;
  long ended_ = 0;
  bool in_loop_ = false;
};

const Registered<TaskModel> registered("Task");

}  // namespace
}  // namespace course::testing
