// The least that a claim needs to run a coroutine: no results, no owners and no event loop.
#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <functional>
#include <list>

namespace claim {

inline std::list<std::function<void()>> microtasks;
inline std::size_t last_frame_size = 0;

inline void drain() {
  for (; !microtasks.empty(); microtasks.pop_front()) {
    microtasks.front()();
  }
}

// A coroutine that begins at once, and frees its own frame.
struct Job {
  struct promise_type {
    static void* operator new(std::size_t size) { return ::operator new(last_frame_size = size); }
    static void operator delete(void* frame) { ::operator delete(frame); }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  std::coroutine_handle<> frame;
};

// Awaiting this is like awaiting a promise that is already settled.
struct Settled : std::suspend_always {
  void await_suspend(std::coroutine_handle<> frame) const { microtasks.emplace_back(frame); }
};

}  // namespace claim
