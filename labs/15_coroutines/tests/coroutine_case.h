#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <coroutine>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "labs/common/callback.h"
#include "labs/common/testing/loop_case.h"
#include "promise.h"
#include "task.h"

namespace course::testing {

using Text = Promise<std::string>;

[[gnu::weak]] void purge_sanitizers_allocator() asm("__sanitizer_purge_allocator");

// AddressSanitizer holds freed memory back. After this, new frames get the addresses of old ones.
inline void allow_reuse_of_memory() {
  if (purge_sanitizers_allocator != nullptr) {
    purge_sanitizers_allocator();
  }
}

constexpr const char* kReused =
    "An old continuation resumed a new coroutine. A new frame can have the address of one that was "
    "destroyed, so an address cannot say whether a frame still exists.";
constexpr const char* kAnyType =
    "An exception can have any type. Pass on its std::exception_ptr, and do not make a new one.";

// A loop, a log, and some coroutines that write to the log.
struct CoroutineCase : SteppedLoop {
  // Notes "~name" when the last copy of it is destroyed.
  std::shared_ptr<void> witness(const std::string& name) {
    return on_destruction([this, name] { note("~" + name); });
  }

  // Notes "name=value" or "name!message" when the promise is settled.
  void report(const std::string& name, const Text& promise) {
    promise.when_settled([this, name](const Outcome<std::string>& outcome) {
      note(name + (outcome ? "=" + *outcome : "!" + message_of(outcome.error())));
    });
  }

  // Awaits a Promise or a Task, notes what it got in the same way, and returns nothing.
  template <typename Awaited>
  Task<> show(std::string name, Awaited awaited) {
    try {
      const std::string value = co_await awaited;
      note(name + "=" + value);
    } catch (const std::exception& error) {
      note(name + "!" + error.what());
    }
  }

  // Returns the promise's value, or throws its exception. Notes "~name" when its body ends.
  Task<std::string> relay(std::string name, Text promise) {
    const auto local = witness(name);
    co_return co_await promise;
  }

  static std::exception_ptr error(const char* message) {
    return std::make_exception_ptr(std::runtime_error(message));
  }

  // Runs the loop, and says whether the task ends by throwing an int.
  template <typename T>
  bool throws_an_int(const Task<T>& task) {
    std::exception_ptr thrown;
    task.promise().when_settled(
        [&](const Outcome<T>& outcome) { thrown = outcome ? nullptr : outcome.error(); });
    loop.run();
    try {
      std::rethrow_exception(thrown ? thrown : error("nothing"));
    } catch (int) {
      return true;
    } catch (...) {
      return false;
    }
  }

  std::string thrown_by_run() {
    return thrown_by([this] { loop.run(); });
  }

  UseLoop use{loop};
};

}  // namespace course::testing
