#include "acceptor.h"

#include <utility>

#include "labs/common/windows/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Acceptor::Acceptor(Socket listener, Port& port, ULONG_PTR key) : listener_(std::move(listener)) {
  todo(2);
}

// Makes a socket for the next client, and starts an accept into it.
void Acceptor::request() {
  todo(2);
}

Socket Acceptor::on_completion(const Completion& done) {
  todo(2);
}

void Acceptor::resume() {
  todo(2);
}

}  // namespace course
