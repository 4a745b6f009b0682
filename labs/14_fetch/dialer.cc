#include "dialer.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <exception>
#include <memory>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// The Coalescer's loader: calls look_up_ on a worker.
void Dialer::resolve(const std::string& host, Deliver deliver) {
  todo(3);
}

void Dialer::dial(const std::string& host, std::uint16_t port, Done done) {
  todo(3);
}

// Connects to the first of `addresses`. If that fails, goes on to the rest.
void Dialer::try_addresses(std::vector<Address> addresses, Done done) {
  todo(3);
}

}  // namespace course
