#include "port.h"

#include <array>
#include <span>

#include "labs/common/windows/error.h"

namespace course {

Port::Port() : port_(::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1)) {
  if (!port_) {
    throw_error("CreateIoCompletionPort", ::GetLastError());
  }
}

void Port::attach(SOCKET socket, ULONG_PTR key) {
  if (::CreateIoCompletionPort(as_handle(socket), port_.get(), key, 0) == nullptr) {
    throw_error("CreateIoCompletionPort", ::GetLastError());
  }
}

Completion Port::wait() {
  if (taken_.empty()) {
    std::array<OVERLAPPED_ENTRY, 32> batch{};
    ULONG count = 0;
    if (!::GetQueuedCompletionStatusEx(port_.get(), batch.data(), batch.size(), &count, INFINITE,
                                       FALSE)) {
      throw_error("GetQueuedCompletionStatusEx", ::GetLastError());
    }
    for (const OVERLAPPED_ENTRY& entry : std::span(batch).first(count)) {
      // A posted pointer may not be followed, so the status comes from the entry.
      taken_.push_back({.key = entry.lpCompletionKey,
                        .overlapped = entry.lpOverlapped,
                        .bytes = entry.dwNumberOfBytesTransferred,
                        .error = static_cast<DWORD>(entry.Internal)});
    }
  }
  const Completion oldest = taken_.front();
  taken_.pop_front();
  return oldest;
}

void Port::post(ULONG_PTR key, OVERLAPPED* overlapped) {
  if (!::PostQueuedCompletionStatus(port_.get(), 0, key, overlapped)) {
    throw_error("PostQueuedCompletionStatus", ::GetLastError());
  }
}

}  // namespace course
