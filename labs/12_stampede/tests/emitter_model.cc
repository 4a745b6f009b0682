// The contract of Emitter. A name stands for the latest listener to have it.

#include <cstddef>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "emitter.h"
#include "labs/12_stampede/tests/spelling.h"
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
    on("spell_names " SPELLINGS, kFirst, 1,
       [this](const Step& s) { spelling_ = all_.empty() ? s[0] : spelling_; });
    on("add on|once" EVENT NAME, kAnywhere | kRepeated, 4, [this](const Step& s) { add(s); });
    on("off" EVENT NAME, kAnywhere | kRepeated, 3,
       [this](const Step& s) { off(s[0], named_[s[1]]); });
    on("off_oldest" EVENT, kAnywhere | kRepeated, 1, [this](const Step& s) {
      off(s[0], present_[s[0]].empty() ? nullptr : present_[s[0]].begin()->second);
    });
    on("emit" EVENT, kAnywhere, 4, [this](const Step& s) { emit(s[0]); });
    sweep(R"(
        spell_names {)" SPELLINGS R"(}
        add on x a
        add once y b
        off y a
        emit x
        emit y)");
    // A crowd is thinned out or gone, and then comes another.
    sweep(R"(
        add on x a
        repeat 1100
          add once x b
        {emit x|repeat 1000;          off_oldest x|repeat 1101;          off_oldest x}
        repeat 300
          add on x c
        off x a
        off x b)");
    part("emitter_reentry");
    on("add_with_body on|once" EVENT NAME " ...", kAnywhere, 5, [this](const Step& s) { add(s); });
    on("throw", kInside, 1, [this](const Step&) {
      threw_ = true;
      throw Thrown();
    });
    // One listener acts in the midst of a crowd.
    sweep(R"(
        repeat 300
          add {on|once} x a
        add_with_body once x b
          {off x a|off x c|emit x|add on x d}
          {|throw}
        repeat 300
          add {on|once} x c
        emit x)");
    sweep(R"(
        repeat 300
          add on x a
        add_with_body on x b
          repeat {200|500|601}
            {off_oldest x|add once x d}
          add on x d
          {|throw}
        repeat 300
          add on x c
        emit x)");
    sweep(R"(
        add_with_body on x a
          {off x b;          add on x c|throw}
        repeat 4200
          add once x b
        emit x
        off x a)");
  }

 private:
  using Subject = Emitter<std::string>;

  struct Listener {
    std::string name;
    std::string event;
    bool once;
    std::size_t number;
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

  [[nodiscard]] std::string real(const std::string& event) const {
    return spelled(spelling_, event);
  }

  void add(const Step& step) {
    Listener& added = all_.emplace_back(step[2], step[1], step[0] == "once", all_.size());
    auto call = [this, &added, &step, kept = token(added.destroyed)](const std::string& argument) {
      called(added, step, argument);
    };
    added.id = added.once ? emitter_.once(real(added.event), std::move(call))
                          : emitter_.on(real(added.event), std::move(call));
    expect(ids_.insert(added.id).second, "It gave out Id{}, or the same id twice.");
    present_[added.event][added.number] = named_[added.name] = &added;
  }

  void remove(Listener& listener) {
    listener.removed = true;
    present_[listener.event].erase(listener.number);
  }

  void off(const std::string& event, Listener* listener) {
    const bool is_there = listener != nullptr && !listener->removed && listener->event == event;
    if (is_there) {
      remove(*listener);
    }
    expect_truth("The result of off()",
                 emitter_.off(real(event), listener != nullptr ? listener->id : Subject::Id{}),
                 is_there);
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
    if (emit.called < 20 || !step.body.empty()) {  // Counting need not be quick.
      count_listeners();
    }
    play_body(step);
    expect(!listener.destroyed, "A listener was destroyed while it was running.");
  }

  void emit(const std::string& event) {
    if (emits_.size() >= 4 || (!emits_.empty() && ++nested_ > 20)) {
      return;
    }
    const auto listeners = std::views::values(present_[event]);
    Emit emit{.argument = "the argument of emit number " + std::to_string(emits_.size() + 1),
              .left = {listeners.begin(), listeners.end()}};
    emits_.push_back(&emit);
    try {
      const std::size_t result = emitter_.emit(real(event), std::string(emit.argument));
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
      expect_number("listener_count()", emitter_.listener_count(real(event)),
                    present_[event].size());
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
  std::map<std::string, std::map<std::size_t, Listener*>> present_;  // by event and number
  std::string spelling_;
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
