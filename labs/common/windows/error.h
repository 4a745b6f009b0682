#pragma once

#include <source_location>

#include "labs/common/windows/api.h"

namespace course {

// The name of an error, such as "WSAECONNRESET". It is null for an error that this lab seldom
// meets.
const char* name_of_error(DWORD error);

// For an error that should end the server. Throws an exception that names the call, the error and
// your line. `error` is the result of GetLastError() or WSAGetLastError().
[[noreturn]] void throw_error(const char* call, DWORD error,
                              std::source_location where = std::source_location::current());

}  // namespace course
