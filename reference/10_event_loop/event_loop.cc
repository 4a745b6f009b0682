#include "event_loop.h"

#include <algorithm>
#include <cstddef>
#include <ranges>

namespace course {

using enum Handle::Kind;

// SOLUTION
namespace {

// A watcher's number says how many watchers were made before it, and which descriptor it has:
//
//   number = made before * kMaxDescriptors + descriptor
//
// So an older watcher has a lower number, and the number says where in watchers_ to look. There is
// room for 16 million descriptors, and for a million million watchers.
constexpr std::uint64_t kMaxDescriptors = 1U << 24U;

template <typename Item>
Item take_first(std::deque<Item>& queue) {
  Item first = std::move(queue.front());
  queue.pop_front();
  return first;
}

}  // namespace

// END SOLUTION
void EventLoop::run() {
  const auto running = misuse_.enter_run();
  // SOLUTION task 2
  drain();
  if (alive() && !stopping()) {
    run_timers();
  }
  while (alive() && !stopping()) {
    run_pending();
    run_hooks(idle_);
    run_hooks(prepare_);
    poll();
    // Writes just made are reported promptly, but a chain of them must not starve the other phases.
    for (int round = 0; round < 8 && !pending_.empty(); ++round) {
      run_pending();
    }
    run_immediates();
    run_closing();
    run_timers();
  }
  stop_ = false;
  if (!thrown_.empty()) {
    std::rethrow_exception(take_first(thrown_));
  }
  // END SOLUTION
}

// SOLUTION
bool EventLoop::stopping() const { return stop_ || !thrown_.empty(); }

bool EventLoop::has_referenced() const {
  return timers_.size() + idle_.size() + prepare_.size() + active_watchers_ + immediates_.size() >
         unreferenced_.size();
}

bool EventLoop::alive() const { return has_referenced() || !pending_.empty() || !closing_.empty(); }

// The loop may sleep only if no other phase has work waiting.
int EventLoop::poll_timeout() const {
  const bool has_immediate = std::ranges::any_of(immediates_, [&](const auto& each) {
    return !unreferenced_.contains({.kind = kImmediate, .number = each.first});
  });
  const bool has_work = !pending_.empty() || !idle_.empty() || has_immediate || !closing_.empty();
  return stopping() || !has_referenced() || has_work ? 0 : timers_.timeout_ms();
}

// END SOLUTION
// Ticks and microtasks

void EventLoop::next_tick(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 2
  ticks_.push_back(std::move(callback));
  // END SOLUTION
}

void EventLoop::queue_microtask(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 2
  microtasks_.push_back(std::move(callback));
  // END SOLUTION
}

void EventLoop::dispatch(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 2
  call(std::move(callback));
  drain();
  // END SOLUTION
}

// SOLUTION
// Every callback goes through here, so no phase is ever left half way by an exception.
void EventLoop::call(Callback&& callback) {
  try {
    callback();
  } catch (...) {
    thrown_.push_back(std::current_exception());
  }
  callback = nullptr;  // Its captures go before the drain, and may add to that.
}

void EventLoop::drain() {
  do {
    while (!ticks_.empty()) {
      call(take_first(ticks_));
    }
    while (!microtasks_.empty()) {
      call(take_first(microtasks_));
    }
  } while (!ticks_.empty());
}

// END SOLUTION
// Timers, and what keeps the loop alive

Handle EventLoop::set_timeout(Duration delay, Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 3
  return {.kind = kTimer, .number = std::to_underlying(timers_.after(delay, std::move(callback)))};
  // END SOLUTION
}

Handle EventLoop::set_interval(Duration period, Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 3
  return {.kind = kTimer, .number = std::to_underlying(timers_.every(period, std::move(callback)))};
  // END SOLUTION
}

// SOLUTION
void EventLoop::run_timers() {
  if (timers_.size() == 0) {
    return;  // Reading the clock costs as much as all the other empty phases.
  }
  const Time now = clock_.now();
  while (const auto id = timers_.due(now)) {
    dispatch([&] { timers_.fire_next(); });  // So an interval is armed again before its ticks.
    if (!timers_.active(*id)) {
      unreferenced_.erase({.kind = kTimer, .number = std::to_underlying(*id)});
    }
  }
}

// END SOLUTION
bool EventLoop::active(Handle handle) const {
  // SOLUTION task 3
  switch (handle.kind) {
    case kTimer:
      return timers_.active(Timers::Id{handle.number});
    case kImmediate:
      return immediates_.contains(handle.number);
    case kIdle:
      return idle_.contains(handle.number);
    case kPrepare:
      return prepare_.contains(handle.number);
    default:
      return find(handle) != nullptr;
  }
  // END SOLUTION
}

void EventLoop::clear(Handle handle) {
  misuse_.check_thread();
  // SOLUTION task 3
  // extract() and not erase(): a callback's captures must not be destroyed inside the map's code,
  // since their destructors may clear other handles.
  unreferenced_.erase(handle);
  switch (handle.kind) {
    case kTimer:
      timers_.cancel(Timers::Id{handle.number});
      break;
    case kImmediate:
      immediates_.extract(handle.number);
      break;
    case kIdle:
      idle_.extract(handle.number);
      break;
    case kPrepare:
      prepare_.extract(handle.number);
      break;
    default:
      close(handle);
  }
  // END SOLUTION
}

void EventLoop::ref(Handle handle) {
  misuse_.check_thread();
  // SOLUTION task 3
  unreferenced_.erase(handle);
  // END SOLUTION
}

void EventLoop::unref(Handle handle) {
  misuse_.check_thread();
  // SOLUTION task 3
  if (active(handle)) {
    unreferenced_.insert(handle);
  }
  // END SOLUTION
}

void EventLoop::stop() {
  misuse_.check_thread();
  // SOLUTION task 3
  stop_ = true;
  // END SOLUTION
}

// Pending, idle, prepare and check. Each phase runs only the callbacks that it had when it began.

void EventLoop::defer(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 4
  pending_.push_back(std::move(callback));
  // END SOLUTION
}

Handle EventLoop::on_idle(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 4
  idle_.emplace(next_number_, std::make_shared<Callback>(std::move(callback)));
  return {.kind = kIdle, .number = next_number_++};
  // END SOLUTION
}

Handle EventLoop::on_prepare(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 4
  prepare_.emplace(next_number_, std::make_shared<Callback>(std::move(callback)));
  return {.kind = kPrepare, .number = next_number_++};
  // END SOLUTION
}

Handle EventLoop::set_immediate(Callback callback) {
  misuse_.check_thread();
  // SOLUTION task 4
  immediates_.emplace(next_number_, std::move(callback));
  return {.kind = kImmediate, .number = next_number_++};
  // END SOLUTION
}

// SOLUTION
void EventLoop::run_pending() {
  for (Callback& callback : std::exchange(pending_, {})) {
    dispatch(std::move(callback));
  }
}

void EventLoop::run_hooks(Hooks& hooks) {
  const std::uint64_t newer = next_number_;
  for (auto next = hooks.begin(); next != hooks.end() && next->first < newer;) {
    const std::uint64_t number = next->first;
    const std::shared_ptr<Callback> hook = next->second;  // A share, since it may clear itself.
    dispatch([&] { (*hook)(); });
    next = hooks.upper_bound(number);
  }
}

// The batch stays in the map until each one's turn, where clear() can still find it.
void EventLoop::run_immediates() {
  const std::uint64_t newer = next_number_;
  while (!immediates_.empty() && immediates_.begin()->first < newer) {
    auto first = immediates_.extract(immediates_.begin());
    unreferenced_.erase({.kind = kImmediate, .number = first.key()});
    dispatch(std::move(first.mapped()));
  }
}

// END SOLUTION
// Poll and close

Handle EventLoop::watch(Fd fd, Events events, Handler handler) {
  misuse_.check_thread();
  // SOLUTION task 5
  const auto index = static_cast<std::size_t>(fd.get());
  if (index >= kMaxDescriptors) {
    throw std::system_error(std::make_error_code(std::errc::bad_file_descriptor), "watch");
  }
  change(fd.get(), 0, events);  // Before anything is stored, since it may throw.
  const std::uint64_t number = (watchers_made_++ * kMaxDescriptors) + index;
  watchers_.resize(std::max(watchers_.size(), index + 1));
  watchers_[index] = std::make_unique<Watcher>(std::move(fd), events, number, std::move(handler));
  ++active_watchers_;
  return {.kind = kWatcher, .number = number};
  // END SOLUTION
}

void EventLoop::modify(Handle watcher, Events events) {
  misuse_.check_thread();
  // SOLUTION task 5
  if (Watcher* found = find(watcher); found && found->events != events) {
    change(found->fd.get(), found->events, events);
    found->events = events;
  }
  // END SOLUTION
}

void EventLoop::close(Handle watcher, Callback on_closed) {
  misuse_.check_thread();
  // SOLUTION task 5
  if (Watcher* found = find(watcher)) {
    change(found->fd.get(), found->events, 0);
    found->events = 0;  // The poll phase may already have an event for it.
    found->fd.close();
    unreferenced_.erase(watcher);
    // Its handler may be the one that is running. That is why there is a close phase.
    closing_.emplace_back(std::move(watchers_[watcher.number % kMaxDescriptors]),
                          std::move(on_closed));
    --active_watchers_;
  }
  // END SOLUTION
}

// SOLUTION
EventLoop::Watcher* EventLoop::find(Handle watcher) const {
  const std::size_t index = watcher.number % kMaxDescriptors;
  if (watcher.kind != kWatcher || index >= watchers_.size()) {
    return nullptr;
  }
  Watcher* found = watchers_[index].get();  // It may be a newer one, with the same descriptor.
  return found != nullptr && found->number == watcher.number ? found : nullptr;
}

// The kernel reports a hang-up unasked, so a descriptor with no events must leave the poller.
void EventLoop::change(int fd, Events from, Events to) {
  if (from != 0 && to != 0) {
    poller_->modify(fd, to);
  } else if (to != 0) {
    poller_->add(fd, to);
  } else if (from != 0) {
    poller_->remove(fd);
  }
}

void EventLoop::poll() {
  // A handler may close a descriptor, and its number be reused at once. So each event is tied to
  // its watcher before any handler runs. A closed watcher still exists until the close phase.
  ready_.clear();
  for (const auto [fd, events] : poller_->wait(poll_timeout())) {
    ready_.emplace_back(watchers_[static_cast<std::size_t>(fd)].get(), events);
  }
  std::ranges::sort(ready_, {}, [](const Ready& each) { return each.watcher->number; });
  for (const auto& [watcher, ready] : ready_) {
    if (const Events events = ready & watcher->events) {
      dispatch([&] { watcher->handler(events); });
    }
  }
}

void EventLoop::run_closing() {
  std::vector<Closing> batch = std::exchange(closing_, {});
  for (Closing& closing : std::views::reverse(batch)) {
    dispatch([last = std::move(closing)] mutable {
      if (last.on_closed) {
        last.on_closed();
      }
    });
  }
}

// END SOLUTION
}  // namespace course
