#pragma once

#include <uv.h>

#include <stdexcept>
#include <string>

namespace bench {

// course::check for libuv, which returns its errors and does not set errno.
inline void uv_check(const char* call, int result) {
  if (result < 0) {
    throw std::runtime_error(std::string(call) + ": " + uv_strerror(result));
  }
}

}  // namespace bench
