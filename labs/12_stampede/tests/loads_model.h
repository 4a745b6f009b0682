#pragma once

// What the models of Coalescer and Cache share. Times are in milliseconds, and a load may take 100.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "coalescer.h"
#include "labs/12_stampede/tests/spelling.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/turned_loop.h"

#define KEY " x|y|z"

namespace course::testing {

using std::chrono::milliseconds;
inline constexpr milliseconds kTimeout{100};

struct LoadFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string described(const std::string& value) {
  return value.size() < 100 ? "the value " + value
                            : "the value of " + std::to_string(value.size()) + " bytes with hash " +
                                  std::to_string(std::hash<std::string>()(value));
}

inline std::string described(const std::exception_ptr& error) {
  const auto known = [](const std::exception& each) {
    return std::string("the error ") + each.what();
  };
  expect(error != nullptr, "A waiter was given an error that holds no exception.");
  try {
    std::rethrow_exception(error);
  } catch (const TimedOut& each) {
    return known(each);
  } catch (const LoadFailed& each) {
    return known(each);
  } catch (const Thrown& each) {
    return known(each);
  } catch (...) {
    return "an error of another type (" + message_of(error) + ")";
  }
}

// Who is owed which answer, and when.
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
    on("spell_names " SPELLINGS, kFirst, 1,
       [this](const Step& s) { spelling_ = loads_.empty() ? s[0] : spelling_; });
    on("get" KEY, kAnywhere | kRepeated, 4, [this](const Step& s) { get(s, s[0]); });
    // These keys are k1, k2 and so on.
    on("get_next_key", kAnywhere | kRepeated, 1,
       [this](const Step& s) { get(s, "k" + std::to_string(++last_key_)); });
    on("back_to_first_key", kOutside, 1, [this](const Step&) { last_key_ = 0; });
    // The load may have ended already.
    on("deliver" KEY " latest|earlier value|value|same_value|empty_value|long_value|error|error",
       kAnywhere | kRepeated, 5, [this](const Step& s) {
         const std::vector<Load*>& loads = by_key_[s[0]];
         if (const std::size_t back = s[1] == "latest" ? 1 : 2; loads.size() >= back) {
           deliver(*loads[loads.size() - back], s[2]);
         }
       });
    on("deliver_oldest value|error", kAnywhere | kRepeated, 1, [this](const Step& s) {
      if (Load* load = oldest_out()) {
        deliver(*load, s[0]);
      }
    });
    on("run_the_ticks", kOutside, 3, [this](const Step&) { run(0); });
    sweep(R"(
        spell_names {)" SPELLINGS R"(}
        repeat 2
          get x
          get y
          get z
          deliver y latest long_value
          deliver x latest same_value
          deliver z latest value)");
    // One key is loaded again and again.
    sweep(R"(
        repeat 300
          get x
          deliver x latest {same_value|error}
        get x
        deliver x earlier value
        deliver x latest value
        get x)");
  }

  void declare_unruly_callers() {
    on("get_and_then" KEY " ...", kAnywhere, 4, [this](const Step& s) { get(s, s[0]); });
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
    // The crowd hears of an error, or comes when there is a value.
    sweep(R"(
        get x
        {|deliver x latest value}
        repeat 1100
          get x
        get_and_then x
          {throw|destroy_it}
        repeat 70
          get x
        deliver x latest error)");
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
    // A crowd of waiters, or of flights, times out or is destroyed. Then some of it comes again.
    sweep(R"(
        get_and_then x
          throw
        repeat 1100
          {get x|get_next_key}
        {sleep 100|destroy_it}
        back_to_first_key
        repeat 70
          {get x|get_next_key}
        deliver x earlier value)");
  }

  // In these sweeps, FORGET stands for `verb`, which lets nobody else join a key's flight.
  void sweep_forgetting(const std::string& verb) {
    const auto add = [&](std::string pattern) {
      const std::string word = "FORGET";
      while (pattern.contains(word)) {
        pattern.replace(pattern.find(word), word.size(), verb);
      }
      sweep(pattern);
    };
    add(R"(
        spell_names {)" SPELLINGS R"(}
        get x
        get y
        get z
        {|deliver y latest value}
        FORGET x
        get x
        get y
        get z
        deliver x earlier value
        FORGET y
        get y)");
    // Many flights of one key, or one that is forgotten many times.
    add(R"(
        get x
        repeat 256
          FORGET x
          {|get x}
        deliver_oldest value
        get x)");
    // Beside a crowd of waiters, or of flights.
    add(R"(
        get x
        repeat 1100
          {get x|get_next_key}
        FORGET x
        get x
        deliver x earlier value
        get x)");
  }

  [[nodiscard]] std::string real(const std::string& key) const { return spelled(spelling_, key); }

  Loader loader() {
    return [this](const std::string& key, Deliver deliver) {
      Load* load = std::exchange(beginning_, nullptr);
      expect(load != nullptr,
             "It called the loader, though the key has a flight to join or a value.");
      expect_bytes("The key that the loader gets", key, real(load->key));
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

  [[nodiscard]] std::size_t loads_out() const { return loads_.size() - loads_over_; }

  Load* oldest_out() {
    while (oldest_ < loads_.size() && loads_[oldest_].over) {
      ++oldest_;
    }
    return oldest_ < loads_.size() ? &loads_[oldest_] : nullptr;
  }

  bool any_overdue_by(Time then) {
    const Load* oldest = oldest_out();
    return oldest != nullptr && oldest->deadline <= then;
  }

  void destroy() {
    if (roles_.empty() || roles_ == "W") {
      real_destroy();
      for (Load& load : loads_) {
        expect(load.over || std::ranges::all_of(load.callers, &Caller::destroyed),
               "It was destroyed, and the waiters of its flights were not.");
        load.over = true;
      }
      loads_over_ = loads_.size();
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
  void get(const Step& step, const std::string& key) {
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
      real_get(real(key), [this, &caller, &step, kept = token(caller.destroyed)](
                              const Answer& answer) { hears(caller, step, answer); });
    } catch (const Thrown&) {
      broke("A loader's or a listener's exception came out of get().");
    }
    --calls_;
    expect(beginning_ == nullptr,
           "get() did not call the loader, though the key has no flight to join and no value.");
    if (!caller.answer.empty()) {
      expect_ticks_queued();
    }
  }

  void deliver(Load& load, const std::string& kind) {
    std::string text = "number " + std::to_string(++count_) + " of this test";
    if (kind == "same_value" || kind == "empty_value") {
      text = kind == "same_value" ? "that never changes" : "";
    } else if (kind == "long_value") {
      text.insert(0, 70'000, '\0');
    }
    end(load, kind == "error" ? "the error " + text : described(text));
    ++calls_;
    try {
      Deliver(load.deliver)(kind == "error"
                                ? Answer(std::unexpected(std::make_exception_ptr(LoadFailed(text))))
                                : Answer(text));
    } catch (const Thrown&) {
      broke("A listener's exception came out of deliver().");
    }
    --calls_;
    expect_ticks_queued();
  }

  // Those who are due are ticks by now, so they hear before a tick that is queued after them.
  void expect_ticks_queued() {
    if (calls_ == 0 && !due_.empty()) {
      loop.next_tick([this, wanted = heard_ + due_.size()] {
        expect(heard_ >= wanted,
               "A waiter's answer was known, and a tick that was queued later ran before it.");
      });
    }
  }

  void end(Load& load, const std::string& answer) {
    if (std::exchange(load.over, true)) {
      return;
    }
    ++loads_over_;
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
    if (due_.empty() && any_overdue_by(clock.now())) {
      end(*oldest_out(), "the error timed out");
      expect_ticks_queued();
    }
    const std::string heard = answer ? described(*answer) : described(answer.error());
    if (due_.empty() || due_.front() != &caller) {
      broke(caller.label + " was given " + heard +
            (caller.answer.empty() ? ", and its flight has not ended."
                                   : ", out of turn or for a second time."));
    }
    due_.pop_front();
    ++heard_;
    expect_text("What " + caller.label + " is given", heard, caller.answer);
    // Flights with one deadline may all end before any of their waiters hears, or one by one.
    if (!any_overdue_by(clock.now())) {
      if (due_.size() < 20 || !step.body.empty()) {  // For all of a crowd, it would take too long.
        verify();
      }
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
  std::string spelling_;
  std::size_t oldest_ = 0;  // All loads before this one are over.
  std::size_t loads_over_ = 0;
  std::size_t heard_ = 0;
  long last_key_ = 0;
  long count_ = 0;
  long throws_ = 0;
  int calls_ = 0;
  bool running_ = false;
};

}  // namespace course::testing
