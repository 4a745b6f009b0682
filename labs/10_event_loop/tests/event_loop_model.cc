// The contract of EventLoop: the handout's eight rules, as a referee. Whenever the loop calls a
// callback, waits or returns, the referee says whether that was the next thing to do.
// Times are in milliseconds. A name stands for the latest handle to have it.

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "event_loop.h"
#include "labs/10_event_loop/tests/event_loop_sweeps.h"
#include "labs/10_event_loop/tests/spy_poller.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"

#define NAME "a|b|c|d|e"
#define EVENTS " readable|writable|both|none"

namespace course::testing {
namespace {

using std::chrono::milliseconds;

// What a callback is waiting for, and so which phase calls it.
enum Kind : std::uint8_t {
  kTick,
  kMicrotask,
  kTimer,
  kPending,
  kIdle,
  kPrepare,
  kWatcher,
  kImmediate,
  kClosed,
  kNone
};

struct Item {
  Kind kind;
  std::string label;
  bool active = true;
  bool referenced = true;
  bool destroyed = false;
  Handle handle{};
  long order = 0;
  Time deadline{};  // NOLINT(*-redundant-member-init): so that it may be left out
  long period = 0;
  Events events = 0;  // wanted
  Events ready = 0;   // at the latest wait
  int fd = -1;
  Fd peer{};                // NOLINT(*-redundant-member-init): so that it may be left out
  Item* watcher = nullptr;  // of which this is the closing
};

struct Thrown {
  long number;
};

class EventLoopModel : public Model {
 public:
  EventLoopModel() {
    effort(50, 300);
    constexpr int kOften = kAnywhere | kRepeated;
    part("order_of_queues");
    on("poller epoll|poll", kFirst, 1, [this](const Step& s) { on_poll_ = s[0] == "poll"; });
    on("next_tick " NAME " ...", kOften, 2,
       [this](const Step& s) { loop().next_tick(callback(make(kTick, s), s)); });
    on("queue_microtask " NAME " ...", kOften, 2,
       [this](const Step& s) { loop().queue_microtask(callback(make(kMicrotask, s), s)); });
    // It is stopped from inside its last wait.
    on("run_for_iterations 1..6", kOutside, 3, [this](const Step& s) { run(s.number(0)); });
    part("draining");
    on("dispatch " NAME " ...", kAnywhere, 1, [this](const Step& s) { dispatch(s); });
    part("order_with_timers");
    on("set_timeout " NAME " 0|1|2|5|10 ...", kOften, 3,
       [this](const Step& s) { set_timer(s, false); });
    on("set_interval " NAME " 0|2|5 ...", kAnywhere, 1,
       [this](const Step& s) { set_timer(s, true); });
    on("busy 1|2|5|20", kAnywhere, 1,
       [this](const Step& s) { clock_.advance(milliseconds(s.number(0))); });
    on("clear " NAME, kOften, 3, [this](const Step& s) { clear(s[0]); });
    part("liveness");
    on("unref " NAME, kOften, 3, [this](const Step& s) { refer(s[0], false); });
    on("ref " NAME, kAnywhere, 1, [this](const Step& s) { refer(s[0], true); });
    on("stop", kAnywhere, 1, [this](const Step&) { stop(); });
    on("signal_cuts_the_next_sleep_short", kOutside, 1, [this](const Step&) { signal_ = true; });
    part("order_with_immediates");
    on("set_immediate " NAME " ...", kOften, 3, [this](const Step& s) {
      Item& item = make(kImmediate, s);
      name(item, s, loop().set_immediate(callback(item, s)));
    });
    part("phases");
    on("defer " NAME " ...", kOften, 2,
       [this](const Step& s) { loop().defer(callback(make(kPending, s), s)); });
    on("defer_a_chain 2..20", kAnywhere, 1,
       [this](const Step& s) { defer_a_chain(s, s.number(0)); });
    on("on_idle " NAME " ...", kOften, 1, [this](const Step& s) {
      Item& item = make(kIdle, s);
      name(item, s, loop().on_idle(callback(item, s)));
    });
    on("on_prepare " NAME " ...", kOften, 1, [this](const Step& s) {
      Item& item = make(kPrepare, s);
      name(item, s, loop().on_prepare(callback(item, s)));
    });
    part("order_with_io");
    on("watch_ready_socket " NAME " ...", kOften, 3,
       [this](const Step& s) { watch(s, kReadable, true); });
    on("close " NAME " ...", kOften, 2, [this](const Step& s) { close(s); });
    part("watchers");
    on("watch " NAME EVENTS " ...", kAnywhere, 2,
       [this](const Step& s) { watch(s, events_in(s[1]), false); });
    on("modify " NAME EVENTS, kAnywhere, 2, [this](const Step& s) {
      if (!inside_.empty() && !find(s[0]).peer) {
        return;  // A hang-up that is in this batch may or may not bring the new events.
      }
      find(s[0]).events = events_in(s[1]);
      loop().modify(find(s[0]).handle, events_in(s[1]));
    });
    on("peer_sends " NAME, kAnywhere, 1, [this](const Step& s) { put(find(s[0]).peer, "x"); });
    on("peer_hangs_up " NAME, kAnywhere, 1, [this](const Step& s) { find(s[0]).peer.close(); });
    part("exceptions");
    on("throw", kInside, 2, [this](const Step&) {
      thrown_.push_back(++count_);
      throw Thrown(count_);
    });
    for (const char* each : kEventLoopSweeps) {
      sweep(each);
    }
  }

 private:
  // The steps

  EventLoop& loop() {
    if (!loop_) {
      loop_ = std::make_unique<EventLoop>(
          std::make_unique<Spy>(on_poll_ ? poll_poller() : epoll_poller(),
                                [this](int timeout_ms) { waits(timeout_ms); }),
          clock_);
    }
    return *loop_;
  }

  static Events events_in(const std::string& word) {
    return (word == "readable" || word == "both" ? kReadable : 0) |
           (word == "writable" || word == "both" ? kWritable : 0);
  }

  Item& make(Kind kind, const Step& step) {
    Item& item = items_.emplace_back(kind, "`" + step.verb + " " + step[0] + "`");
    item.order = ++count_;
    return *(active_[kind][item.order] = &item);
  }

  void end(Item& item) {
    active_[item.kind].erase(item.order);
    item.active = false;
  }

  Item& find(const std::string& word) { return named_.contains(word) ? *named_[word] : nothing_; }

  void name(Item& item, const Step& step, Handle handle) {
    expect(handles_.insert(handle).second, "It gave out Handle{}, or the same handle twice.");
    item.handle = handle;
    named_[step[0]] = &item;
  }

  Callback callback(Item& item, const Step& step) {
    return [this, &item, &step, kept = token(item.destroyed)] { called(item, step); };
  }

  void set_timer(const Step& step, bool repeats) {
    Item& item = make(kTimer, step);
    const milliseconds delay(step.number(1));
    item.deadline = clock_.now() + std::max(delay, milliseconds(1));
    item.period = repeats ? std::max(step.number(1), 1L) : 0;
    name(item, step,
         repeats ? loop().set_interval(delay, callback(item, step))
                 : loop().set_timeout(delay, callback(item, step)));
  }

  void defer_a_chain(const Step& step, long links) {
    loop().defer([this, &step, links, call = callback(make(kPending, step), step)] mutable {
      call();
      if (links > 1) {
        defer_a_chain(step, links - 1);
      }
    });
  }

  void watch(const Step& step, Events events, bool ready) {
    if (active_[kWatcher].size() >= 300) {
      return;
    }
    Item& item = make(kWatcher, step);
    SocketPair pair = nonblocking_pair();
    put(pair.client, ready ? "x" : "");
    item.peer = std::move(pair.client);
    item.fd = pair.server.get();
    item.events = events;
    name(item, step,
         loop().watch(std::move(pair.server), events,
                      [this, &item, &step, kept = token(item.destroyed)](Events heard) {
                        called(item, step, heard);
                      }));
  }

  // What follows the end of a watcher. With no `step` it has no callback.
  Item* closing_of(Item& item, const Step* step) {
    if (item.kind != kWatcher || !item.active) {
      return nullptr;
    }
    end(item);
    item.peer.close();
    Item& closing =
        make(kClosed, step != nullptr ? *step : Step{.verb = "", .words = {""}, .body = {}});
    closing.watcher = &item;
    closing.destroyed = step == nullptr;
    return &closing;
  }

  static void expect_closed(const Item* closing) {
    expect(closing == nullptr || ::fcntl(closing->watcher->fd, F_GETFD) < 0,
           "A watcher was ended, and its descriptor is still open.");
  }

  void close(const Step& step) {
    Item& item = find(step[0]);
    Item* closing = closing_of(item, &step);
    loop().close(item.handle, closing != nullptr ? callback(*closing, step) : Callback([] {
                   broke("It called the on_closed of a close() that should have done nothing.");
                 }));
    expect_closed(closing);
  }

  void clear(const std::string& word) {
    Item& item = find(word);
    const Item* closing = closing_of(item, nullptr);
    end(item);
    loop().clear(item.handle);
    expect_closed(closing);
  }

  void refer(const std::string& word, bool referenced) {
    find(word).referenced = referenced;
    referenced ? loop().ref(find(word).handle) : loop().unref(find(word).handle);
  }

  void stop() {
    stopped_ = true;
    loop().stop();
  }

  void dispatch(const Step& step) {
    if (!inside_.empty() && inside_.back()->kind != kWatcher) {
      return;  // The header offers it only to a watcher's handler.
    }
    dispatched_ = &make(kNone, step);
    const Item& item = *dispatched_;
    ++dispatches_;
    loop().dispatch(callback(*dispatched_, step));
    --dispatches_;
    expect(!item.active, "dispatch() did not call its callback.");
    if (const Item* left = next_to_drain()) {
      broke("dispatch() returned, and had not called " + left->label + ".");
    }
  }

  void run(long iterations) {
    iterations_left_ = iterations;
    place_ = kBeginning;
    long caught = 0;
    try {
      loop().run();
    } catch (const Thrown& thrown) {
      caught = thrown.number;
    }
    expect_next(&returning_);
    expect(caught != 0 || thrown_.empty(), "run() returned, and did not throw the kept exception.");
    expect(caught == (thrown_.empty() ? 0 : thrown_.front()),
           "run() threw another exception than the oldest kept.");
    if (caught != 0) {
      thrown_.pop_front();
    }
    stopped_ = false;
  }

  // What the loop does

  void called(Item& item, const Step& step, Events heard = 0) {
    if (inside_.size() > dispatches_ || (place_ == kOutsideRun && dispatches_ == 0)) {
      broke("It called " + item.label + " from a method other than run() and dispatch().");
    }
    expect_next(&item);
    if (item.kind == kWatcher) {
      expect_number("The `events` given to " + item.label, heard, item.ready & item.events);
    } else if (item.kind != kIdle && item.kind != kPrepare && item.period == 0) {
      end(item);
    }
    const Time start = clock_.now();
    inside_.push_back(&item);
    const Token afterwards(nullptr, [&](void*) {
      inside_.pop_back();
      expect(!item.destroyed, "A callback was destroyed while it was running.");
      if (item.period > 0 && item.active) {
        active_[kTimer].erase(item.order);
        item.deadline = start + milliseconds(item.period);
        active_[kTimer][item.order = ++count_] = &item;
      }
    });
    verify();
    play_body(step);
  }

  void waits(int timeout_ms) {
    expect_next(&waiting_);
    if (covers("liveness")) {
      expect_number("The timeout that it gives the poller", timeout_ms, right_timeout());
    }
    bool any = false;
    for (const auto& [order, each] : active_[kWatcher]) {
      each->ready = !each->peer ? kReadable | kWritable
                                : (shows(each->fd, POLLIN) ? kReadable : 0) | kWritable;
      each->ready = (each->ready & each->events) == 0
                        ? 0
                        : (each->peer ? each->ready & each->events : each->ready);
      any = any || each->ready != 0;
    }
    if (!any && timeout_ms > 0) {
      clock_.advance(milliseconds(std::exchange(signal_, false) ? timeout_ms / 2 : timeout_ms));
    }
    if (--iterations_left_ <= 0) {
      stop();
    }
  }

  void verify() override {
    for (const auto& [word, item] : named_) {
      if (covers("liveness") && loop().active(item->handle) != item->active) {
        expect_truth("active() for " + item->label, !item->active, item->active);
      }
    }
    if (phase() == kClosed || !covers("closing")) {
      return;
    }
    for (const auto& [order, each] : active_[kClosed]) {
      expect(!each->watcher->destroyed,
             "A closed watcher's handler was destroyed before the close phase.");
    }
  }

  void finish() override {
    do {
      run(6);
    } while (!thrown_.empty() && ++last_runs_ < 10);
    for (std::size_t kept = thrown_.size(); kept > 0; --kept) {
      run(1);
    }
    for (const Item& each : items_) {
      expect(!covers("closing") || each.kind != kClosed || each.active || each.watcher->destroyed,
             "A closed watcher's handler was kept after the close phase.");
    }
    loop_.reset();
    expect(std::ranges::all_of(items_, &Item::destroyed), "A callback outlived the loop.");
  }

  // The referee

  static constexpr int kBeginning = -2, kFirstTimers = -1, kWait = 3, kOutsideRun = 99;
  static constexpr std::array kIteration{
      kPending, kIdle,    kPrepare, kNone,    kWatcher, kPending,   kPending, kPending,
      kPending, kPending, kPending, kPending, kPending, kImmediate, kClosed,  kTimer};

  [[nodiscard]] Kind phase() const {
    if (place_ == kBeginning || place_ == kOutsideRun) {
      return kNone;
    }
    return place_ == kFirstTimers ? kTimer : kIteration.at(place_);
  }

  bool any_referenced(std::initializer_list<Kind> kinds) {
    return std::ranges::any_of(kinds, [this](Kind kind) {
      return std::ranges::any_of(active_[kind],
                                 [](const auto& each) { return each.second->referenced; });
    });
  }

  bool any_handle() { return any_referenced({kTimer, kIdle, kPrepare, kWatcher, kImmediate}); }
  [[nodiscard]] bool stopping() const { return stopped_ || !thrown_.empty(); }

  long right_timeout() {
    if (stopping() || !any_handle() || !active_[kIdle].empty() ||
        any_referenced({kPending, kImmediate, kClosed})) {
      return 0;
    }
    long least = -1;
    for (const auto& [order, each] : active_[kTimer]) {
      const long left = std::max(0L, (each->deadline - clock_.now()) / milliseconds(1));
      least = least < 0 ? left : std::min(least, left);
    }
    return least;
  }

  Item* next_to_drain() {
    in_microtasks_ = !active_[kMicrotask].empty() && (in_microtasks_ || active_[kTick].empty());
    const auto& queue = active_[in_microtasks_ ? kMicrotask : kTick];
    return queue.empty() ? nullptr : queue.begin()->second;
  }

  void begin_phase() {
    for (const auto& [order, each] : active_[phase()]) {
      if (each->kind != kTimer || each->deadline <= clock_.now()) {
        batch_.push_back(each);
      }
    }
    if (phase() == kClosed) {
      std::ranges::reverse(batch_);
    }
    std::ranges::stable_sort(batch_, {}, &Item::deadline);
  }

  Item* next() {
    if (dispatched_ != nullptr) {
      return std::exchange(dispatched_, nullptr);
    }
    if (Item* item = next_to_drain(); item != nullptr || dispatches_ > 0) {
      return item != nullptr ? item : &nothing_;
    }
    for (;; begin_phase()) {
      for (; !batch_.empty(); batch_.pop_front()) {
        Item* item = batch_.front();
        if (item->kind == kClosed && item->destroyed) {
          end(*item);
        } else if (item->active && (item->kind != kWatcher || (item->ready & item->events) != 0)) {
          batch_.pop_front();
          return item;
        }
      }
      const bool at_the_top = place_ < 0 || phase() == kTimer;
      if (at_the_top && (stopping() || !(any_handle() || any_referenced({kPending, kClosed})))) {
        place_ = kOutsideRun;
        return &returning_;
      }
      place_ = phase() == kTimer ? 0 : place_ + 1;
      if (place_ == kWait) {
        return &waiting_;
      }
    }
  }

  void expect_next(const Item* found) {
    if (const Item* wanted = next(); wanted != found) {
      const auto shown = [](const Item* item) {
        return item->label.starts_with('`') ? "call " + item->label : item->label;
      };
      broke("After " + (history_.empty() ? "the start" : history_) + ", it went on to " +
            shown(found) + ". It should " + shown(wanted) +
            (found->label == wanted->label ? " (another of that name)." : "."));
    }
    history_ = found == &returning_ ? "" : (found == &waiting_ ? "a wait" : found->label);
  }

  ManualClock clock_;
  std::deque<Item> items_;
  std::map<Kind, std::map<long, Item*>> active_;  // oldest first
  std::map<std::string, Item*> named_;
  std::set<Handle> handles_{Handle{}};
  Item nothing_{.kind = kNone, .label = "return from dispatch()", .active = false};
  Item waiting_{.kind = kNone, .label = "wait in the poller"};
  Item returning_{.kind = kNone, .label = "return from run()"};
  std::deque<Item*> batch_;
  std::vector<const Item*> inside_;
  std::deque<long> thrown_;
  Item* dispatched_ = nullptr;
  std::string history_;
  std::size_t dispatches_ = 0;
  int place_ = kOutsideRun;
  int last_runs_ = 0;
  long iterations_left_ = 0;
  long count_ = 0;
  bool in_microtasks_ = false;
  bool stopped_ = false;
  bool signal_ = false;
  bool on_poll_ = false;
  std::unique_ptr<EventLoop> loop_;
};

const Registered<EventLoopModel> registered("EventLoop");

}  // namespace
}  // namespace course::testing
