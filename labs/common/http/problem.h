#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <stdexcept>

namespace course {

// Why a fetch failed. A status such as 404 is no failure.
enum class Problem : std::uint8_t {
  kBadUrl,
  kUnknownHost,
  kCannotConnect,
  kBadResponse,  // malformed, or cut short, or it never began
  kAborted,
  kTimedOut,
  kNetworkDied,
};

inline const char* name_of(Problem problem) {
  constexpr std::array kNames{"bad_url", "unknown_host", "cannot_connect", "bad_response",
                              "aborted", "timed_out",    "network_died"};
  return kNames.at(static_cast<std::size_t>(problem));
}

// What a fetch's promises are rejected with.
struct FetchError : std::runtime_error {
  explicit FetchError(Problem why) : std::runtime_error(name_of(why)), problem(why) {}
  Problem problem;
};

inline std::exception_ptr error_for(Problem problem) {
  return std::make_exception_ptr(FetchError(problem));
}

}  // namespace course
