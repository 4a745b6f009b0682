#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "labs/common/callback.h"
#include "labs/common/clock.h"
#include "labs/common/fd.h"
#include "poller.h"
#include "timers.h"

namespace course {

struct Handle {
  enum class Kind : std::uint8_t { kNone, kTimer, kImmediate, kIdle, kPrepare, kWatcher };
  Kind kind = Kind::kNone;
  std::uint64_t number = 0;

  auto operator<=>(const Handle&) const = default;
};

class EventLoop {
 public:
  explicit EventLoop(std::unique_ptr<Poller> poller = epoll_poller(),
                     const Clock& clock = real_clock())
      : poller_(std::move(poller)), clock_(clock), timers_(clock) {}
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  void run();

  void stop();

  [[nodiscard]] Time now() const { return clock_.now(); }

  void next_tick(Callback callback);
  void queue_microtask(Callback callback);

  void dispatch(Callback callback);

  Handle set_timeout(Duration delay, Callback callback);
  Handle set_interval(Duration period, Callback callback);

  void defer(Callback callback);

  Handle on_idle(Callback callback);
  Handle on_prepare(Callback callback);

  Handle set_immediate(Callback callback);

  using Handler = std::move_only_function<void(Events)>;
  Handle watch(Fd fd, Events events, Handler handler);

  void modify(Handle watcher, Events events);

  void close(Handle watcher, Callback on_closed = {});

  void clear(Handle handle);

  [[nodiscard]] bool active(Handle handle) const;

  void ref(Handle handle);
  void unref(Handle handle);

 private:
  // Every active handle, of whatever kind, has one record. The phases keep only lists of handles,
  // and skip those whose record has gone. Whoever calls a record's callback holds a share of it.
  struct Record {
    Handle::Kind kind;
    bool referenced = true;
    Callback callback = nullptr;  // for a watcher, on_closed
    Timers::Id timer{};
    Fd fd{-1};
    Events events = 0;
    Handler handler = nullptr;
  };
  using Shared = std::shared_ptr<Record>;

  [[nodiscard]] Shared find(Handle handle) const;
  Handle add(Record record);
  Shared retire(Handle handle);
  void count(const Record& record, int change);
  void fire(Handle handle, bool once);
  void guarded(Callback callback);
  void drain();
  [[nodiscard]] bool alive() const;
  [[nodiscard]] int poll_timeout() const;
  void run_timers();
  void run_pending();
  void run_hooks(const std::vector<Handle>& hooks);
  void run_poll();
  void run_check();
  void run_close();

  std::unique_ptr<Poller> poller_;
  const Clock& clock_;
  Timers timers_;
  std::unordered_map<std::uint64_t, Shared> records_;
  std::unordered_map<int, Handle> by_fd_;
  std::deque<Callback> ticks_;
  std::deque<Callback> microtasks_;
  std::deque<Callback> pending_;
  std::deque<std::exception_ptr> thrown_;
  std::vector<Handle> idle_;
  std::vector<Handle> prepare_;
  std::vector<Handle> immediates_;
  std::vector<Shared> closing_;
  long referenced_ = 0;
  long referenced_immediates_ = 0;
  std::uint64_t next_number_ = 1;
  bool stop_ = false;
};

}  // namespace course
