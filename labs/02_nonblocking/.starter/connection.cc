#include "connection.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string_view>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// A call on a nonblocking socket never sleeps, so no signal can interrupt it: there is no EINTR.

std::size_t Connection::receive() {
  todo(2);
}

std::size_t Connection::flush() {
  todo(2);
}

bool Connection::wants_read() const {
  todo(2);
}

bool Connection::wants_write() const {
  todo(2);
}

bool Connection::finished() const {
  todo(2);
}

}  // namespace course
