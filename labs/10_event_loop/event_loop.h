#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "labs/common/callback.h"
#include "labs/common/clock.h"
#include "labs/common/fd.h"
#include "labs/common/misuse.h"
#include "poller.h"
#include "timers.h"

namespace course {

// Names something that a loop is holding for you. It owns nothing, and no two are ever the same:
// using one that is no longer active, or Handle{}, does nothing.
struct Handle {
  enum class Kind : std::uint8_t { kNone, kTimer, kImmediate, kIdle, kPrepare, kWatcher };
  Kind kind = Kind::kNone;
  std::uint64_t number = 0;

  auto operator<=>(const Handle&) const = default;
};

// Node's event loop; the handout has its order. It belongs to the thread that made it. No method
// but run() and dispatch() calls a callback, and a callback may use every method but run().
//
// It must outlive whatever uses it, and it owns every callback and descriptor that it is given. Any
// that it still has go with it, uncalled; the destructors of their captures must then not use it.
class EventLoop {
 public:
  explicit EventLoop(std::unique_ptr<Poller> poller = epoll_poller(),
                     const Clock& clock = real_clock())
      : poller_(std::move(poller)), clock_(clock), timers_(clock) {}
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  // Runs until nothing keeps the loop alive, or it is stopped. It may then be called again.
  //
  // An exception from a callback is kept, and while any is kept the loop behaves as after stop().
  // run() ends by throwing the oldest. So none is lost, and no callback is lost or repeated.
  void run();

  // Makes run() return at the end of this iteration, without sleeping in it. Before the first
  // iteration, it makes run() return as soon as it has drained the ticks and microtasks.
  void stop();

  [[nodiscard]] Time now() const { return clock_.now(); }

  // These belong to no phase. They are drained after every callback.
  void next_tick(Callback callback);
  void queue_microtask(Callback callback);

  // Calls `callback` at once as a phase would: keeps its exception, then drains. It is for a
  // watcher's handler that has several results to deliver, as in lab 11.
  void dispatch(Callback callback);

  // Timers phase, by the rules of lab 09.
  Handle set_timeout(Duration delay, Callback callback);
  Handle set_interval(Duration period, Callback callback);

  // Pending phase: for a result that is known at once, but must not be delivered at once.
  void defer(Callback callback);

  // Idle and prepare phases: in every iteration, until cleared.
  Handle on_idle(Callback callback);
  Handle on_prepare(Callback callback);

  // Check phase: once.
  Handle set_immediate(Callback callback);

  // Poll phase: calls `handler` in every iteration in which `fd` is ready for any of `events`, and
  // tells it which of them. Throws, having closed `fd`, if the poller refuses it.
  using Handler = std::move_only_function<void(Events)>;
  Handle watch(Fd fd, Events events, Handler handler);

  // Replaces a watcher's events, at once. With 0 it hears nothing, not even of a hang-up.
  void modify(Handle watcher, Events events);

  // Ends a watcher, and closes its descriptor now. Its handler is never called again, but is not
  // destroyed until the close phase, which also calls `on_closed`, if there is one.
  // This and modify() do nothing with any other kind of handle.
  void close(Handle watcher, Callback on_closed = {});

  // Ends a handle of any kind, even one that is due or running. A watcher is closed.
  void clear(Handle handle);

  // A timeout or an immediate is active until its callback starts. The rest are, until cleared.
  [[nodiscard]] bool active(Handle handle) const;

  // An active handle keeps the loop alive, except after unref() and until ref().
  void ref(Handle handle);
  void unref(Handle handle);

 private:
  MisuseDetector misuse_;  // The given lines of event_loop.cc use it.

  // The rest is yours to change. Numbers only go up, so each std::map is oldest first.
  using Hooks = std::map<std::uint64_t, std::shared_ptr<Callback>>;
  struct Watcher {
    Fd fd;
    Events events;
    Handler handler;
  };
  struct Closing {
    std::unique_ptr<Watcher> watcher;
    Callback on_closed;
  };

  std::unique_ptr<Poller> poller_;
  const Clock& clock_;
  std::deque<Callback> ticks_;
  std::deque<Callback> microtasks_;
  std::deque<std::exception_ptr> thrown_;
  Timers timers_;
  std::vector<Callback> pending_;
  Hooks idle_;
  Hooks prepare_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Watcher>> watchers_;
  std::vector<std::uint64_t> watcher_of_;  // indexed by descriptor
  std::map<std::uint64_t, Callback> immediates_;
  std::vector<Closing> closing_;
  std::set<Handle> unreferenced_;  // only active ones
  std::uint64_t next_number_ = 1;
  bool stop_ = false;
};

}  // namespace course
