#include "port.h"

#include "labs/common/windows/error.h"

namespace course {

Port::Port() {
  // SOLUTION task 1
  port_ = Handle(::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 0));
  if (!port_) {
    throw_error("CreateIoCompletionPort", ::GetLastError());
  }
  // END SOLUTION
}

void Port::attach(SOCKET socket, ULONG_PTR key) {
  // SOLUTION task 1
  if (::CreateIoCompletionPort(as_handle(socket), port_.get(), key, 0) == nullptr) {
    throw_error("CreateIoCompletionPort", ::GetLastError());
  }
  // END SOLUTION
}

Completion Port::wait() {
  // SOLUTION task 1
  Completion done;
  if (!::GetQueuedCompletionStatus(port_.get(), &done.bytes, &done.key, &done.overlapped,
                                   INFINITE)) {
    done.error = ::GetLastError();
    // FALSE has two meanings. With an OVERLAPPED, it is only that operation which has failed.
    if (done.overlapped == nullptr) {
      throw_error("GetQueuedCompletionStatus", done.error);
    }
  }
  return done;
  // END SOLUTION
}

void Port::post(ULONG_PTR key, OVERLAPPED* overlapped) {
  // SOLUTION task 1
  if (!::PostQueuedCompletionStatus(port_.get(), 0, key, overlapped)) {
    throw_error("PostQueuedCompletionStatus", ::GetLastError());
  }
  // END SOLUTION
}

}  // namespace course
