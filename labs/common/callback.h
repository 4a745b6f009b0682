#pragma once

#include <exception>
#include <expected>
#include <functional>
#include <string>

namespace course {

// Something to call later. Unlike std::function it is never copied, so a lambda that owns an Fd or
// a unique_ptr fits. Pass it on with std::move.
using Callback = std::move_only_function<void()>;

// How some work ended: with a value, or with an exception.
//
//   Outcome<int> good = 7;                                         // if (good) use(*good);
//   Outcome<int> bad = std::unexpected(std::current_exception());  // bad.error()
template <typename T>
using Outcome = std::expected<T, std::exception_ptr>;

// The message of an exception.
inline std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "unknown error";
  }
}

}  // namespace course
