#include "session.h"

#include <cstddef>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Requests a send, a receive or both, if the rules in session.h need one that is not in flight.
void Session::advance() {
  todo(2);
}

void Session::start() {
  todo(2);
}

void Session::on_received(int result) {
  todo(2);
}

void Session::on_sent(int result) {
  todo(2);
}

// Called when one of the session's operations has ended in an error.
void Session::fail() {
  todo(3);
}

bool Session::finished() const {
  todo(3);
}

}  // namespace course
