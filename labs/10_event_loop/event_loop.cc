#include "event_loop.h"

#include <algorithm>
#include <cstddef>
#include <ranges>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

using enum Handle::Kind;

void EventLoop::run() {
  const auto running = misuse_.enter_run();
  todo(2);
}

// Ticks and microtasks

void EventLoop::next_tick(Callback callback) {
  misuse_.check_thread();
  todo(2);
}

void EventLoop::queue_microtask(Callback callback) {
  misuse_.check_thread();
  todo(2);
}

void EventLoop::dispatch(Callback callback) {
  misuse_.check_thread();
  todo(2);
}

// Timers, and what keeps the loop alive

Handle EventLoop::set_timeout(Duration delay, Callback callback) {
  misuse_.check_thread();
  todo(3);
}

Handle EventLoop::set_interval(Duration period, Callback callback) {
  misuse_.check_thread();
  todo(3);
}

bool EventLoop::active(Handle handle) const {
  todo(3);
}

void EventLoop::clear(Handle handle) {
  misuse_.check_thread();
  todo(3);
}

void EventLoop::ref(Handle handle) {
  misuse_.check_thread();
  todo(3);
}

void EventLoop::unref(Handle handle) {
  misuse_.check_thread();
  todo(3);
}

void EventLoop::stop() {
  misuse_.check_thread();
  todo(3);
}

// Pending, idle, prepare and check. Each phase runs only the callbacks that it had when it began.

void EventLoop::defer(Callback callback) {
  misuse_.check_thread();
  todo(4);
}

Handle EventLoop::on_idle(Callback callback) {
  misuse_.check_thread();
  todo(4);
}

Handle EventLoop::on_prepare(Callback callback) {
  misuse_.check_thread();
  todo(4);
}

Handle EventLoop::set_immediate(Callback callback) {
  misuse_.check_thread();
  todo(4);
}

// Poll and close

Handle EventLoop::watch(Fd fd, Events events, Handler handler) {
  misuse_.check_thread();
  todo(5);
}

void EventLoop::modify(Handle watcher, Events events) {
  misuse_.check_thread();
  todo(5);
}

void EventLoop::close(Handle watcher, Callback on_closed) {
  misuse_.check_thread();
  todo(5);
}

}  // namespace course
