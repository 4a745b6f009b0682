#include "event_loop.h"

#include <algorithm>
#include <cstddef>
#include <ranges>

namespace course {

using enum Handle::Kind;

namespace {

template <typename T>
T take_oldest(std::deque<T>& queue) {
  T oldest = std::move(queue.front());
  queue.pop_front();
  return oldest;
}

}  // namespace

void EventLoop::run() {
  drain();
  if (!stop_ && thrown_.empty() && alive()) {
    run_timers();
  }
  while (!stop_ && thrown_.empty() && alive()) {
    run_pending();
    run_hooks(idle_);
    run_hooks(prepare_);
    run_poll();
    for (int round = 0; round < 8 && !pending_.empty(); ++round) {
      run_pending();
    }
    run_check();
    run_close();
    run_timers();
  }
  stop_ = false;
  if (!thrown_.empty()) {
    std::rethrow_exception(take_oldest(thrown_));
  }
}

// The table of handles

EventLoop::Shared EventLoop::find(Handle handle) const {
  const auto found = records_.find(handle.number);
  return found != records_.end() && found->second->kind == handle.kind ? found->second : nullptr;
}

Handle EventLoop::add(Record record) {
  const Handle handle{.kind = record.kind, .number = next_number_++};
  count(record, +1);
  records_.emplace(handle.number, std::make_shared<Record>(std::move(record)));
  return handle;
}

// Makes a handle inactive, and returns its record, if it had one.
EventLoop::Shared EventLoop::retire(Handle handle) {
  Shared record = find(handle);
  if (record) {
    count(*record, -1);
    records_.erase(handle.number);
  }
  return record;
}

void EventLoop::count(const Record& record, int change) {
  if (record.referenced) {
    referenced_ += change;
    if (record.kind == kImmediate) {
      referenced_immediates_ += change;
    }
  }
}

void EventLoop::fire(Handle handle, bool once) {
  if (const Shared record = once ? retire(handle) : find(handle)) {
    record->callback();
  }
}

// Ticks and microtasks

void EventLoop::next_tick(Callback callback) { ticks_.push_back(std::move(callback)); }

void EventLoop::queue_microtask(Callback callback) { microtasks_.push_back(std::move(callback)); }

void EventLoop::dispatch(Callback callback) {
  guarded(std::move(callback));
  drain();
}

void EventLoop::guarded(Callback callback) {
  try {
    callback();
  } catch (...) {
    thrown_.push_back(std::current_exception());
    stop_ = true;
  }
}

void EventLoop::drain() {
  do {
    while (!ticks_.empty()) {
      guarded(take_oldest(ticks_));
    }
    while (!microtasks_.empty()) {
      guarded(take_oldest(microtasks_));
    }
  } while (!ticks_.empty());
}

// Timers, and what keeps the loop alive

Handle EventLoop::set_timeout(Duration delay, Callback callback) {
  const Handle handle = add({.kind = kTimer, .callback = std::move(callback)});
  find(handle)->timer = timers_.after(delay, [this, handle] { fire(handle, true); });
  return handle;
}

Handle EventLoop::set_interval(Duration period, Callback callback) {
  const Handle handle = add({.kind = kTimer, .callback = std::move(callback)});
  find(handle)->timer = timers_.every(period, [this, handle] { fire(handle, false); });
  return handle;
}

bool EventLoop::active(Handle handle) const { return find(handle) != nullptr; }

void EventLoop::clear(Handle handle) {
  if (handle.kind == kWatcher) {
    close(handle);
  } else if (const Shared record = retire(handle)) {
    if (handle.kind == kTimer) {
      timers_.cancel(record->timer);
    } else if (handle.kind != kImmediate) {
      std::erase(handle.kind == kIdle ? idle_ : prepare_, handle);
    }
  }
}

void EventLoop::ref(Handle handle) {
  if (const Shared record = find(handle); record && !record->referenced) {
    record->referenced = true;
    count(*record, +1);
  }
}

void EventLoop::unref(Handle handle) {
  if (const Shared record = find(handle)) {
    count(*record, -1);
    record->referenced = false;
  }
}

void EventLoop::stop() { stop_ = true; }

bool EventLoop::alive() const { return referenced_ > 0 || !pending_.empty() || !closing_.empty(); }

int EventLoop::poll_timeout() const {
  const bool busy =
      !pending_.empty() || !idle_.empty() || referenced_immediates_ > 0 || !closing_.empty();
  return stop_ || referenced_ == 0 || busy ? 0 : timers_.timeout_ms();
}

void EventLoop::run_timers() {
  const Time now = clock_.now();
  while (timers_.due(now)) {
    dispatch([this] { timers_.fire_next(); });
  }
}

// Pending, idle, prepare and check. Each runs what was there when it began, and nothing newer.

void EventLoop::defer(Callback callback) { pending_.push_back(std::move(callback)); }

Handle EventLoop::on_idle(Callback callback) {
  return idle_.emplace_back(add({.kind = kIdle, .callback = std::move(callback)}));
}

Handle EventLoop::on_prepare(Callback callback) {
  return prepare_.emplace_back(add({.kind = kPrepare, .callback = std::move(callback)}));
}

Handle EventLoop::set_immediate(Callback callback) {
  return immediates_.emplace_back(add({.kind = kImmediate, .callback = std::move(callback)}));
}

void EventLoop::run_pending() {
  for (std::size_t left = pending_.size(); left > 0; --left) {
    dispatch(take_oldest(pending_));
  }
}

void EventLoop::run_hooks(const std::vector<Handle>& hooks) {
  for (const Handle handle : std::vector(hooks)) {
    dispatch([this, handle] { fire(handle, false); });
  }
}

void EventLoop::run_check() {
  for (const Handle handle : std::exchange(immediates_, {})) {
    dispatch([this, handle] { fire(handle, true); });
  }
}

// Poll and close

Handle EventLoop::watch(Fd fd, Events events, Handler handler) {
  const int number = fd.get();
  if (events != 0) {
    poller_->add(number, events);
  }
  const Handle handle =
      add({.kind = kWatcher, .fd = std::move(fd), .events = events, .handler = std::move(handler)});
  by_fd_[number] = handle;
  return handle;
}

void EventLoop::modify(Handle watcher, Events events) {
  const Shared record = find(watcher);
  if (!record || watcher.kind != kWatcher || record->events == events) {
    return;
  }
  if (events == 0) {
    poller_->remove(record->fd.get());
  } else if (record->events == 0) {
    poller_->add(record->fd.get(), events);
  } else {
    poller_->modify(record->fd.get(), events);
  }
  record->events = events;
}

void EventLoop::close(Handle watcher, Callback on_closed) {
  if (watcher.kind != kWatcher || !active(watcher)) {
    return;
  }
  modify(watcher, 0);
  Shared record = retire(watcher);
  by_fd_.erase(record->fd.get());
  record->fd.close();
  record->callback = std::move(on_closed);
  closing_.push_back(std::move(record));
}

void EventLoop::run_poll() {
  // Descriptors become handles before any handler can close one and reuse its number.
  std::vector<std::pair<Handle, Events>> batch;
  for (const Poller::Ready& ready : poller_->wait(poll_timeout())) {
    batch.emplace_back(by_fd_.at(ready.fd), ready.events);
  }
  std::ranges::sort(batch);
  for (const auto& [handle, events] : batch) {
    const Shared record = find(handle);
    if (const Events wanted = record ? events & record->events : 0) {
      dispatch([&record, wanted] { record->handler(wanted); });
    }
  }
}

void EventLoop::run_close() {
  std::vector<Shared> batch = std::exchange(closing_, {});
  for (Shared& closed : batch | std::views::reverse) {
    dispatch([record = std::move(closed)] {
      if (record->callback) {
        record->callback();
      }
    });
  }
}

}  // namespace course
