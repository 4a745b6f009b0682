#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <ostream>  // So that doctest can show a string.
#include <string>
#include <utility>

#include "labs/common/testing/likely.h"

namespace course::testing {

// What has happened so far, as words. A failure then shows both stories side by side.
struct Story {
  std::string log;

  void note(const std::string& word) { log += (log.empty() ? "" : " ") + word; }

  // A callback that notes `word`, whatever it is called with. It keeps the word on the heap, so the
  // sanitizer sees if it is used after it has been destroyed.
  auto notes(const std::string& word) {
    return [this, kept = std::make_unique<std::string>(word)](auto&&...) { note(*kept); };
  }

  // A callback that calls `first`, and then notes `word`.
  template <typename First>
  auto notes_after(const std::string& word, First first) {
    return [first = std::move(first), then = notes(word)](auto&&...) mutable {
      first();
      then();
    };
  }
};

// The message of what `call` throws.
template <typename Call>
std::string thrown_by(Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(nothing)";
}

// Something for a callback to capture: `last_words` is called when that is destroyed.
inline std::shared_ptr<void> on_destruction(std::function<void()> last_words) {
  return {nullptr, [call = std::move(last_words)](void*) { call(); }};
}

}  // namespace course::testing
