#include "echo.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

bool send_all(int socket, std::string_view bytes) {
  todo(1);
}

void echo_until_closed(int socket) {
  todo(2);
}

}  // namespace course
