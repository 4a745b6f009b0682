// The contracts of Coalescer and Cache. Times are in milliseconds, and a load may take 100.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "cache.h"
#include "coalescer.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/turned_loop.h"

#define KEY " x|y|z"

namespace course::testing {
namespace {

using std::chrono::milliseconds;
constexpr milliseconds kTimeout{100};

// What the two have in common: who is owed which answer, and when.
class LoadsModel : public Model, protected TurnedLoop {
 protected:
  struct Caller {
    std::string label;
    std::string answer;
    bool destroyed = false;
  };

  struct Load {
    std::string key;
    Time deadline;
    std::vector<Caller*> callers;
    Deliver deliver;
    bool forgotten = false;
    bool over = false;
  };

  virtual void real_get(const std::string& key, Waiter waiter) = 0;
  virtual void real_destroy() = 0;
  virtual const std::string* kept_value(const std::string& /*key*/) { return nullptr; }
  virtual void loaded(const std::string& key, const std::string& value) = 0;

  void declare_loads() {
    on("get" KEY, kAnywhere | kRepeated, 4, [this](const Step& s) { get(s); });
    // The load may have ended already.
    on("deliver" KEY " latest|earlier value|value|empty_value|error", kAnywhere, 5,
       [this](const Step& s) {
         const std::vector<Load*>& loads = by_key_[s[0]];
         if (const std::size_t back = s[1] == "latest" ? 1 : 2; loads.size() >= back) {
           deliver(*loads[loads.size() - back], s[2]);
         }
       });
    on("run_the_ticks", kOutside, 3, [this](const Step&) { run(0); });
  }

  void declare_unruly_callers() {
    on("get_and_then" KEY " ...", kAnywhere, 4, [this](const Step& s) { get(s); });
    on("throw", kInside, 1, [this](const Step&) {
      throws_ += roles_.back() == 'L' ? 0 : 1;
      throw Thrown();
    });
    on("in_a_tick ...", kInside, 2,
       [this](const Step& s) { loop.next_tick([this, &s] { play_as('W', &s); }); });
    sweep(R"(
        get_and_then x
          {throw|get x|destroy_it}
        repeat 5000
          get x
        deliver x latest value)");
    // A new one follows.
    on("destroy_it", kAnywhere, 1, [this](const Step&) { destroy(); });
  }

  void declare_unruly_loaders() {
    on("in_the_next_loader ...", kAnywhere, 3, [this](const Step& s) { loader_body_ = &s; });
    on("deliver_own_load value|error", kInside, 2, [this](const Step& s) {
      if (!loading_.empty()) {
        deliver(*loading_.back(), s[0]);
      }
    });
  }

  void declare_sleep() {
    on("sleep 1|49|50|99|100|101", kOutside, 3, [this](const Step& s) { run(s.number(0)); });
  }

  Loader loader() {
    return [this](const std::string& key, Deliver deliver) {
      Load* load = std::exchange(beginning_, nullptr);
      expect(load != nullptr,
             "It called the loader, though the key has a flight to join or a value.");
      expect_text("The key that the loader gets", key, load->key);
      load->deliver = std::move(deliver);
      loading_.push_back(load);
      const Token afterwards(nullptr, [this](void*) { loading_.pop_back(); });
      try {
        play_as('L', std::exchange(loader_body_, nullptr));
      } catch (const Thrown& thrown) {
        end(*load, std::string("the error ") + thrown.what());
        throw;
      }
    };
  }

  // 'W' for a waiter, 'L' for a loader and 'E' for a listener of an event.
  void play_as(char role, const Step* step) {
    roles_ += role;
    const Token afterwards(nullptr, [this](void*) { roles_.pop_back(); });
    if (step != nullptr) {
      play_body(*step);
    }
  }

  Load* joinable(const std::string& key) {
    Load* latest = by_key_[key].empty() ? nullptr : by_key_[key].back();
    return latest != nullptr && !latest->over && !latest->forgotten ? latest : nullptr;
  }

  void forget(const std::string& key) {
    if (Load* load = joinable(key)) {
      load->forgotten = true;
    }
  }

  [[nodiscard]] std::size_t loads_out() const {
    return std::ranges::count(loads_, false, &Load::over);
  }

  [[nodiscard]] bool any_overdue_by(Time then) const {
    return std::ranges::any_of(
        loads_, [&](const Load& each) { return !each.over && each.deadline <= then; });
  }

  void destroy() {
    if (roles_.empty() || roles_ == "W") {
      real_destroy();
      for (Load& load : loads_) {
        expect(load.over || std::ranges::all_of(load.callers, &Caller::destroyed),
               "It was destroyed, and the waiters of its flights were not.");
        load.over = true;
      }
    }
  }

  void run(long ms) {
    const Time goal = clock.now() + milliseconds(ms);
    running_ = true;
    ms > 0 ? sleep(ms) : turn();
    running_ = false;
    expect(!any_overdue_by(clock.now()),
           "A flight has passed its timeout, and its waiters have not heard.");
    if (!due_.empty()) {
      broke("The ticks have run, and " + due_.front()->label + " has not been given " +
            due_.front()->answer + ".");
    }
    expect_number("The number of exceptions that came out of run()", thrown, throws_);
    timers_ran_ = goal;
  }

  void finish() override {
    run(0);
    expect(loads_out() > 0 || !is_alive(), "With no flight out, it keeps the loop alive.");
    for (int round = 0; loads_out() > 0 && covers("timeouts") && round < 5; ++round) {
      run(kTimeout.count());
    }
    destroy();
    expect(!is_alive(), "It has been destroyed, and something of it keeps the loop alive.");
    run(1000);
  }

  Time timers_ran_ = clock.now();

 private:
  void get(const Step& step) {
    const std::string& key = step[0];
    Caller& caller = callers_.emplace_back("`" + step.verb + " " + key + "`");
    if (const std::string* value = kept_value(key)) {
      caller.answer = *value;
      due_.push_back(&caller);
    } else if (Load* load = joinable(key)) {
      load->callers.push_back(&caller);
    } else {
      beginning_ = &loads_.emplace_back(key, clock.now() + kTimeout, std::vector{&caller});
      by_key_[key].push_back(beginning_);
    }
    ++calls_;
    try {
      real_get(std::string(key), [this, &caller, &step, kept = token(caller.destroyed)](
                                     const Answer& answer) { hears(caller, step, answer); });
    } catch (const Thrown&) {
      broke("A loader's or a listener's exception came out of get().");
    }
    --calls_;
    expect(beginning_ == nullptr,
           "get() did not call the loader, though the key has no flight to join and no value.");
  }

  void deliver(Load& load, const std::string& kind) {
    const std::string text =
        kind == "empty_value" ? "" : "number " + std::to_string(++count_) + " of this test";
    end(load, (kind == "error" ? "the error " : "the value ") + text);
    ++calls_;
    try {
      Deliver(load.deliver)(
          kind == "error"
              ? Answer(std::unexpected(std::make_exception_ptr(std::runtime_error(text))))
              : Answer(text));
    } catch (const Thrown&) {
      broke("A listener's exception came out of deliver().");
    }
    --calls_;
  }

  void end(Load& load, const std::string& answer) {
    if (std::exchange(load.over, true)) {
      return;
    }
    for (Caller* each : load.callers) {
      each->answer = answer;
      due_.push_back(each);
    }
    if (!load.forgotten && answer.starts_with("the value")) {
      loaded(load.key, answer);
    }
  }

  void hears(Caller& caller, const Step& step, const Answer& answer) {
    expect(running_ && calls_ == 0 && roles_.empty(),
           "A waiter was called at once, and not in a tick of its own.");
    const auto oldest = std::ranges::find(loads_, false, &Load::over);
    if (due_.empty() && oldest != loads_.end() && oldest->deadline <= clock.now()) {
      end(*oldest, "the error timed out");
    }
    const std::string heard =
        answer ? "the value " + *answer : "the error " + message_of(answer.error());
    if (due_.empty() || due_.front() != &caller) {
      broke(caller.label + " was given " + heard +
            (caller.answer.empty() ? ", and its flight has not ended."
                                   : ", out of turn or for a second time."));
    }
    due_.pop_front();
    expect_text("What " + caller.label + " is given", heard, caller.answer);
    // Flights with one deadline may all end before any of their waiters hears, or one by one.
    if (!any_overdue_by(clock.now())) {
      verify();
      play_as('W', &step);
    }
  }

  std::deque<Caller> callers_;
  std::deque<Load> loads_;
  std::map<std::string, std::vector<Load*>> by_key_;
  std::deque<Caller*> due_;
  std::vector<Load*> loading_;
  Load* beginning_ = nullptr;
  const Step* loader_body_ = nullptr;
  std::string roles_;
  long count_ = 0;
  long throws_ = 0;
  int calls_ = 0;
  bool running_ = false;
};

class CoalescerModel : public LoadsModel {
 public:
  CoalescerModel() {
    effort(70, 300);
    part("one_load");
    declare_loads();
    part("unruly_callers");
    declare_unruly_callers();
    on("in_the_next_listener ...", kAnywhere, 2, [this](const Step& s) { listener_body_ = &s; });
    part("unruly_loaders");
    declare_unruly_loaders();
    part("timeouts");
    declare_sleep();
    part("forgetting");
    on("forget" KEY, kAnywhere, 4, [this](const Step& s) {
      forget(s[0]);
      subject().forget(s[0]);
    });
  }

 private:
  Coalescer& subject() {
    if (!subject_) {
      subject_ = std::make_unique<Coalescer>(loop, loader(), kTimeout);
      subject_->events().on("loaded", [this](const std::string& key, const std::string& value) {
        expect_text("What `loaded` is emitted with", key + " and the value " + value,
                    std::exchange(to_emit_, {}));
        verify();
        play_as('E', std::exchange(listener_body_, nullptr));
      });
    }
    return *subject_;
  }

  void real_get(const std::string& key, Waiter waiter) override {
    subject().get(key, std::move(waiter));
  }
  void real_destroy() override { subject_.reset(); }

  void loaded(const std::string& key, const std::string& value) override {
    expect(to_emit_.empty(), "A flight ended with a value, and `loaded` was not emitted.");
    to_emit_ = key + " and " + value;
  }

  void verify() override {
    expect(to_emit_.empty(), "A flight ended with a value, and `loaded` was not emitted.");
    expect_number("flights()", subject().flights(), loads_out());
  }

  std::string to_emit_;
  const Step* listener_body_ = nullptr;
  std::unique_ptr<Coalescer> subject_;
};

class CacheModel : public LoadsModel {
 public:
  CacheModel() {
    effort(90, 300);
    part("caching");
    declare_loads();
    declare_unruly_callers();
    declare_unruly_loaders();
    part("expiry");
    on("keep_for 1|50|100|longest", kFirst, 3, [this](const Step& s) {
      if (!subject_) {
        keep_for_ = s[0] == "longest" ? Duration::max() : milliseconds(s.number(0));
      }
    });
    declare_sleep();
    // Time passes, and the loop has no turn.
    on("busy 1|49|50|99", kAnywhere, 2, [this](const Step& s) {
      if (!any_overdue_by(clock.now() + milliseconds(s.number(0)))) {
        clock.advance(milliseconds(s.number(0)));
      }
    });
    part("invalidation");
    on("invalidate" KEY, kAnywhere, 4, [this](const Step& s) {
      forget(s[0]);
      values_.erase(s[0]);
      subject().invalidate(s[0]);
    });
  }

 private:
  Cache& subject() {
    if (!subject_) {
      subject_ = std::make_unique<Cache>(loop, loader(),
                                         Cache::Limits{.keep_for = keep_for_, .timeout = kTimeout});
    }
    return *subject_;
  }

  void real_get(const std::string& key, Waiter waiter) override {
    subject().get(key, std::move(waiter));
  }

  void real_destroy() override {
    subject_.reset();
    values_.clear();
  }

  const std::string* kept_value(const std::string& key) override {
    const auto found = values_.find(key);
    return found != values_.end() && clock.now() - found->second.second < keep_for_
               ? &found->second.first
               : nullptr;
  }

  void loaded(const std::string& key, const std::string& value) override {
    values_[key] = {value, clock.now()};
  }

  // A value that has expired may be counted until its timer has had a turn.
  void verify() override {
    long fresh = 0;
    long lingering = 0;
    for (const auto& [key, each] : values_) {
      fresh += kept_value(key) != nullptr ? 1 : 0;
      lingering += timers_ran_ - each.second < keep_for_ ? 1 : 0;
    }
    const auto found = static_cast<long>(subject().size());
    expect_number("size()", found, std::clamp(found, fresh, lingering));
  }

  Duration keep_for_ = std::chrono::hours(1);
  std::map<std::string, std::pair<std::string, Time>> values_;  // and when each was delivered
  std::unique_ptr<Cache> subject_;
};

const Registered<CoalescerModel> coalescer("Coalescer");
const Registered<CacheModel> cache("Cache");

}  // namespace
}  // namespace course::testing
