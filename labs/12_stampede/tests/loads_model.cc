// The contracts of Coalescer and Cache. The steps that both have are in loads_model.h.

#include "labs/12_stampede/tests/loads_model.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "cache.h"
#include "coalescer.h"
#include "labs/common/testing/model.h"

namespace course::testing {
namespace {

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
    on("forget" KEY, kAnywhere | kRepeated, 4, [this](const Step& s) {
      forget(s[0]);
      subject().forget(real(s[0]));
    });
    sweep_forgetting("forget");
  }

 private:
  Coalescer& subject() {
    if (!subject_) {
      subject_ = std::make_unique<Coalescer>(loop, loader(), kTimeout);
      subject_->events().on("loaded", [this](const std::string& key, const std::string& value) {
        expect_text("What `loaded` is emitted with", described(value), std::exchange(to_emit_, {}));
        expect_bytes("The key that `loaded` is emitted with", key, real(key_to_emit_));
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
    key_to_emit_ = key;
    to_emit_ = value;
  }

  void verify() override {
    expect(to_emit_.empty(), "A flight ended with a value, and `loaded` was not emitted.");
    expect_number("flights()", subject().flights(), loads_out());
  }

  std::string key_to_emit_;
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
    on("keep_for 0|1|50|100|longest", kFirst, 3, [this](const Step& s) {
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
    // A value is loaded again, and is just as it was.
    sweep(R"(
        keep_for 50
        get x
        deliver x latest {same_value|empty_value|long_value}
        {busy 50|sleep 50}
        get x
        deliver x latest {same_value|empty_value|long_value}
        sleep 49
        get x
        sleep 1)");
    // A crowd expires together, beside a younger value. Some of it is asked for again.
    sweep(R"(
        keep_for 50
        repeat 1100
          get_next_key
          deliver_oldest value
        sleep 1
        get x
        deliver x latest value
        {sleep 49|busy 49|destroy_it}
        back_to_first_key
        repeat 70
          get_next_key
          deliver_oldest value
        sleep 1
        sleep 49)");
    part("invalidation");
    on("invalidate" KEY, kAnywhere | kRepeated, 4, [this](const Step& s) {
      forget(s[0]);
      values_.erase(s[0]);
      subject().invalidate(real(s[0]));
    });
    sweep_forgetting("invalidate");
    sweep(R"(
        keep_for 50
        get x
        deliver x latest same_value
        {sleep 49|busy 50}
        get x
        invalidate x
        get x
        deliver x {earlier|latest} same_value
        sleep 49
        get x)");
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
      lingering += timers_ran_ - each.second < std::max(keep_for_, Timers::kShortest) ? 1 : 0;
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
