#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string>

namespace course::eintr {

// A signal can end a call that is asleep, which then fails with EINTR and has done nothing. This
// makes the call again, and returns the first other result:
//
//   const ssize_t got = eintr::retry([&] { return ::read(fd, chunk.data(), chunk.size()); });
//
// Do not use it for a wait that has a timeout, since each try would start the timeout afresh.
template <typename Call>
auto retry(Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) {
      return result;
    }
  }
}

// Prints a line at once. printf() would lose it if a signal came while the pipe was full.
inline void print_line(std::string line) {
  std::fflush(stdout);  // Whatever was printed earlier goes first.
  for (line += '\n'; !line.empty();) {
    const ssize_t written = retry([&] { return ::write(STDOUT_FILENO, line.data(), line.size()); });
    if (written < 0) {
      return;
    }
    line.erase(0, static_cast<std::size_t>(written));
  }
}

}  // namespace course::eintr
