#include "session.h"

#include <cstddef>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Asks for whichever of a send and a receive ought to be in flight, and is not.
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

// One of its operations has ended in an error.
void Session::fail() {
  todo(3);
}

bool Session::finished() const {
  todo(3);
}

}  // namespace course
