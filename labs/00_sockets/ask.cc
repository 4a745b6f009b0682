// A TCP client that sends one request and reads one reply. ask.h says what each function must do.

#include "ask.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>

#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Fd open_connection(const std::string& host, std::uint16_t port) {
  todo(1);
}

bool send_request(int socket, std::string_view request) {
  todo(2);
}

Reply read_reply(int socket) {
  todo(3);
}

Reply ask(const std::string& host, std::uint16_t port, std::string_view request) {
  todo(4);
}

}  // namespace course
