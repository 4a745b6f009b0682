#include "port.h"

#include "labs/common/windows/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Port::Port() {
  todo(1);
}

void Port::attach(SOCKET socket, ULONG_PTR key) {
  todo(1);
}

Completion Port::wait() {
  todo(1);
}

void Port::post(ULONG_PTR key, OVERLAPPED* overlapped) {
  todo(1);
}

}  // namespace course
