#include "ring.h"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Like check(), but for liburing, whose functions return a negative error and do not set errno.
int check_ring(const char* call, int result) {
  if (result < 0) {
    throw std::system_error(-result, std::generic_category(), call);
  }
  return result;
}

Ring::Ring(unsigned entries) {
  todo(1);
}

Ring::~Ring() {
  todo(1);
}

void Ring::accept(int listener) {
  todo(1);
}

void Ring::receive(int fd, std::span<char> into) {
  todo(1);
}

void Ring::send(int fd, std::string_view bytes) {
  todo(1);
}

void Ring::cancel(int fd, Operation operation) {
  todo(1);
}

std::vector<Completion> Ring::wait() {
  todo(1);
}

}  // namespace course
