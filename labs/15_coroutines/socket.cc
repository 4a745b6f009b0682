#include "socket.h"

#include <system_error>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Socket::Socket(Fd socket) {
  todo(6);
}

Socket::~Socket() {
  todo(6);
}

// Reading

Socket::Reading Socket::read() { return Reading(state_); }

Socket::Reading::~Reading() {
  todo(6);
}

void Socket::Reading::await_suspend(std::coroutine_handle<> waiting) {
  todo(6);
}

std::optional<std::string> Socket::Reading::await_resume() {
  todo(6);
}

// Writing

Socket::Writing Socket::write(std::string_view bytes) {
  todo(6);
}

Socket::Writing::~Writing() {
  todo(6);
}

void Socket::Writing::await_suspend(std::coroutine_handle<> waiting) {
  todo(6);
}

void Socket::Writing::await_resume() {
  todo(6);
}

}  // namespace course
