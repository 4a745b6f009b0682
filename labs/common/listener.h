#pragma once

#include <cstdint>

#include "labs/common/fd.h"

namespace course {

// Returns a blocking socket that listens on 127.0.0.1, and prints "listening on 127.0.0.1:PORT".
// Port 0 asks the kernel for any free port.
Fd listen_on_loopback(std::uint16_t port);

// Call this when accept has failed with `error`, and then accept again. It returns at once for
// EINTR and ECONNABORTED, and throws if the call itself was wrong (EBADF, EFAULT, EINVAL or
// ENOTSOCK). Any other error, such as EPROTO, ENETDOWN or ENOBUFS, is no reason to end a server.
// But it may last, so this first sleeps for 10 ms, or the caller would spin.
void back_off_from_accept(int error);

}  // namespace course
