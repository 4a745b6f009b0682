#include "session.h"

#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Starts a send, a receive or both, if the rules in session.h need one that is not in flight.
void Session::advance() {
  todo(3);
}

void Session::start(Port& port, ULONG_PTR key) {
  todo(3);
}

void Session::on_completion(const Completion& done) {
  todo(3);
}

bool Session::finished() const {
  todo(3);
}

// Called when one of the session's operations has failed, at once or in its packet.
void Session::fail() {
  todo(5);
}

}  // namespace course
