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

// Identifies something that the loop holds for you: a timer, an immediate, a hook or a watcher. A
// Handle does not own that thing, and the loop never returns the same Handle twice. Passing a
// handle that is no longer active, or Handle{}, to a method of the loop does nothing.
struct Handle {
  enum class Kind : std::uint8_t { kNone, kTimer, kImmediate, kIdle, kPrepare, kWatcher };
  Kind kind = Kind::kNone;
  std::uint64_t number = 0;

  auto operator<=>(const Handle&) const = default;
};

// Node's event loop. The handout gives the order in which it runs callbacks. Only the thread that
// created the loop may use it. Only run() and dispatch() ever call a callback. A callback may call
// every method except run().
//
// The loop must exist for longer than any object that uses it. It owns every callback and
// descriptor that it is given. When the loop is destroyed, it destroys those that it still has, and
// does not call them. The destructors of the objects that they captured must not use the loop at
// that point.
class EventLoop {
 public:
  explicit EventLoop(std::unique_ptr<Poller> poller = epoll_poller(),
                     const Clock& clock = real_clock())
      : poller_(std::move(poller)), clock_(clock), timers_(clock) {}
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  // Runs until nothing keeps the loop alive, or until it is stopped. You may then call it again.
  //
  // When a callback throws, the loop stores the exception. While any exception is stored, the loop
  // behaves as if stop() had been called. At its end, run() removes the oldest stored exception and
  // throws it. So no exception is lost, and no callback is lost or called twice.
  void run();

  // Makes run() return at the end of the current iteration. The loop does not sleep in that
  // iteration. If the first iteration has not begun, run() returns as soon as it has drained the
  // ticks and microtasks.
  void stop();

  [[nodiscard]] Time now() const { return clock_.now(); }

  // Ticks and microtasks belong to no phase. The loop drains them (runs them until both queues are
  // empty) after every callback.
  void next_tick(Callback callback);
  void queue_microtask(Callback callback);

  // Calls `callback` now, in the same way as a phase does: stores any exception that it throws, and
  // then drains. Use it in a watcher's handler that has several results to deliver, as the thread
  // pool of lab 11 does.
  void dispatch(Callback callback);

  // Timers phase. These timers follow the rules of lab 09.
  Handle set_timeout(Duration delay, Callback callback);
  Handle set_interval(Duration period, Callback callback);

  // Pending phase. Use it for a result that is known now, but whose callback must be called later.
  void defer(Callback callback);

  // Idle and prepare phases. The callback (a "hook") is called in every iteration, until cleared.
  Handle on_idle(Callback callback);
  Handle on_prepare(Callback callback);

  // Check phase. The callback (an "immediate") is called once.
  Handle set_immediate(Callback callback);

  // Poll phase. Creates a watcher, which calls `handler` in every iteration in which `fd` is ready
  // for any of `events`. The handler's argument says which of those events are ready. If the poller
  // refuses `fd`, this closes `fd` and throws.
  using Handler = std::move_only_function<void(Events)>;
  Handle watch(Fd fd, Events events, Handler handler);

  // Replaces the events that a watcher wants. The change takes effect immediately. With 0, the
  // handler is not called at all, not even for a hang-up.
  void modify(Handle watcher, Events events);

  // Ends a watcher, and closes its descriptor now. Its handler is never called again, but the
  // handler is not destroyed until the close phase. That phase also calls `on_closed`, if there is
  // one. close() and modify() do nothing if the handle is not a watcher.
  void close(Handle watcher, Callback on_closed = {});

  // Ends a handle of any kind, even if its callback is due or is running now. For a watcher, this
  // is the same as close().
  void clear(Handle handle);

  // A timeout or an immediate is active until its callback starts, or until it is cleared. Every
  // other kind of handle is active until it is cleared.
  [[nodiscard]] bool active(Handle handle) const;

  // An active handle is "referenced" at first, which means that it keeps the loop alive. After
  // unref() it no longer keeps the loop alive. ref() makes it referenced again.
  void ref(Handle handle);
  void unref(Handle handle);

 private:
  MisuseDetector misuse_;  // The given lines of event_loop.cc use it.

  // You may change the rest. Handle numbers only increase, so each std::map has its oldest entry
  // first.
  using Hooks = std::map<std::uint64_t, std::shared_ptr<Callback>>;
  struct Watcher {
    Fd fd;
    Events events;
    // REFERENCE
    std::uint64_t number;  // of its Handle
    // END REFERENCE
    Handler handler;
  };
  struct Closing {
    std::unique_ptr<Watcher> watcher;
    Callback on_closed;
  };
  // SOLUTION

  void run_timers();
  void run_pending();
  void run_hooks(Hooks& hooks);
  void poll();
  void run_immediates();
  void run_closing();

  [[nodiscard]] bool stopping() const;
  [[nodiscard]] bool has_referenced() const;
  [[nodiscard]] bool alive() const;
  [[nodiscard]] int poll_timeout() const;
  void call(Callback&& callback);
  void drain();
  [[nodiscard]] Watcher* find(Handle watcher) const;
  void change(int fd, Events from, Events to);
  // END SOLUTION

  std::unique_ptr<Poller> poller_;
  const Clock& clock_;
  std::deque<Callback> ticks_;
  std::deque<Callback> microtasks_;
  std::deque<std::exception_ptr> thrown_;
  Timers timers_;
  std::vector<Callback> pending_;
  Hooks idle_;
  Hooks prepare_;
  // REFERENCE
  // An array takes less memory than the starter's map. See "A smaller stream" in the handout.
  std::vector<std::unique_ptr<Watcher>> watchers_;  // indexed by descriptor; null if not watched
  std::size_t active_watchers_ = 0;
  std::uint64_t watchers_made_ = 0;
  struct Ready {
    Watcher* watcher;
    Events events;
  };
  std::vector<Ready> ready_;  // a member, so that each poll phase reuses its memory
  // STARTER
  // std::unordered_map<std::uint64_t, std::unique_ptr<Watcher>> watchers_;
  // std::vector<std::uint64_t> watcher_of_;  // indexed by descriptor
  // END REFERENCE
  std::map<std::uint64_t, Callback> immediates_;
  std::vector<Closing> closing_;
  std::set<Handle> unreferenced_;  // holds only handles that are active
  std::uint64_t next_number_ = 1;
  bool stop_ = false;
};

}  // namespace course
