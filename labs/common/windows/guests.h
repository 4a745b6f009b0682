#pragma once

#include <string>

#include "labs/common/windows/api.h"

namespace course {

// The address that a client connected from, such as "127.0.0.1". It does not block. It is empty if
// Windows cannot say, as when the client has gone.
std::string address_of(SOCKET client);

// Whether `address` is one of the lines of the file. A file that cannot be read has no lines.
// It opens and reads the file each time, so it BLOCKS for as long as the disk takes.
// Any thread may call it.
bool is_guest(const std::string& file, const std::string& address);

}  // namespace course
