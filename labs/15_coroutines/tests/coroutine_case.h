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

  std::string thrown_by_run() {
    return thrown_by([this] { loop.run(); });
  }

  UseLoop use{loop};
};

}  // namespace course::testing
