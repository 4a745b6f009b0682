// The contract of Emitter. A name stands for the latest listener to have it.

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "emitter.h"
#include "labs/common/testing/model.h"

#define EVENT " x|y"
#define NAME " a|b|c|d"

namespace course::testing {
namespace {

struct Thrown {};

class EmitterModel : public Model {
 public:
  EmitterModel() {
    effort(100, 300);
    part("emitter_basics");
    on("add on|once" EVENT NAME, kAnywhere | kRepeated, 4, [this](const Step& s) { add(s); });
    on("off" EVENT NAME, kAnywhere | kRepeated, 3,
       [this](const Step& s) { off(s[0], named_[s[1]]); });
    on("off_oldest" EVENT, kAnywhere | kRepeated, 1, [this](const Step& s) {
      off(s[0], present_[s[0]].empty() ? nullptr : present_[s[0]].front());
    });
    on("emit" EVENT, kAnywhere, 4, [this](const Step& s) { emit(s[0]); });
    part("emitter_reentry");
    on("add_with_body on|once" EVENT NAME " ...", kAnywhere, 5, [this](const Step& s) { add(s); });
    on("throw", kInside, 1, [this](const Step&) {
      threw_ = true;
      throw Thrown();
    });
  }

 private:
  using Subject = Emitter<std::string>;

  struct Listener {
    std::string name;
    std::string event;
    bool once;
    Subject::Id id{};
    bool removed = false;
    bool destroyed = false;
  };

  struct Emit {
    std::string argument;
    std::deque<Listener*> left;
    std::size_t called = 0;

    Listener* next() {
      while (!left.empty() && left.front()->removed) {
        left.pop_front();
      }
      return left.empty() ? nullptr : left.front();
    }
  };

  void add(const Step& step) {
    Listener& added = all_.emplace_back(step[2], step[1], step[0] == "once");
    auto call = [this, &added, &step, kept = token(added.destroyed)](const std::string& argument) {
      called(added, step, argument);
    };
    added.id = added.once ? emitter_.once(added.event, std::move(call))
                          : emitter_.on(added.event, std::move(call));
    expect(ids_.insert(added.id).second, "It gave out Id{}, or the same id twice.");
    present_[added.event].push_back(named_[added.name] = &added);
  }

  void remove(Listener& listener) {
    listener.removed = true;
    std::erase(present_[listener.event], &listener);
  }

  void off(const std::string& event, Listener* listener) {
    const bool is_there = listener != nullptr && !listener->removed && listener->event == event;
    if (is_there) {
      remove(*listener);
    }
    expect_truth("The result of off()",
                 emitter_.off(event, listener != nullptr ? listener->id : Subject::Id{}), is_there);
  }

  void called(Listener& listener, const Step& step, const std::string& argument) {
    expect(!emits_.empty(), "A listener was called outside emit().");
    Emit& emit = *emits_.back();
    if (const Listener* wanted = emit.next(); wanted != &listener) {
      broke("emit() called " + listener.name + ", when the next listener to call was " +
            (wanted != nullptr ? wanted->name : "none") + ".");
    }
    emit.left.pop_front();
    ++emit.called;
    expect_text("The argument that " + listener.name + " gets", argument, emit.argument);
    if (listener.once) {
      remove(listener);
    }
    count_listeners();
    play_body(step);
    expect(!listener.destroyed, "A listener was destroyed while it was running.");
  }

  void emit(const std::string& event) {
    if (emits_.size() >= 4 || (!emits_.empty() && ++nested_ > 20)) {
      return;
    }
    Emit emit{.argument = "the argument of emit number " + std::to_string(emits_.size() + 1),
              .left = {present_[event].begin(), present_[event].end()}};
    emits_.push_back(&emit);
    try {
      const std::size_t result = emitter_.emit(event, std::string(emit.argument));
      if (const Listener* left = emit.next()) {
        broke("emit() returned, and had not called " + left->name + ".");
      }
      expect_number("The result of emit()", result, emit.called);
    } catch (const Thrown&) {
      threw_ = false;
    }
    expect(!threw_, "A listener's exception did not pass through emit().");
    emits_.pop_back();
  }

  void count_listeners() {
    for (const char* event : {"x", "y"}) {
      expect_number("listener_count()", emitter_.listener_count(event), present_[event].size());
    }
  }

  void verify() override {
    count_listeners();
    for (const Listener& each : all_) {
      expect(each.destroyed || !each.removed,
             "A listener was removed, and is still not destroyed.");
      expect(!each.destroyed || each.removed,
             "A listener was destroyed, and has not been removed.");
    }
  }

  void finish() override {
    emit("x");
    emit("y");
    verify();
  }

  std::deque<Listener> all_;
  std::map<std::string, std::vector<Listener*>> present_;
  std::map<std::string, Listener*> named_;
  std::set<Subject::Id> ids_{Subject::Id{}};
  std::vector<Emit*> emits_;  // that are under way
  int nested_ = 0;
  bool threw_ = false;
  Subject emitter_;
};

const Registered<EmitterModel> registered("Emitter");

}  // namespace
}  // namespace course::testing
