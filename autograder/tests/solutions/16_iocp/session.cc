#include "session.h"

#include <algorithm>
#include <array>
#include <utility>

// An idle session holds no buffer: it waits with a receive of 0 bytes, and then calls recv().
// An operation that succeeds at once has no packet.

namespace course {

Session::Started Session::outcome(int result) {
  if (result == 0) {
    return Started::kDone;
  }
  return ::WSAGetLastError() == WSA_IO_PENDING ? Started::kInFlight : Started::kFailed;
}

// Starts a send, a receive or both, if the rules in session.h need one that is not in flight.
void Session::advance() {
  while (!failed_ && !send_ && unsent_ > 0) {
    send_chunks();
  }
  if (!failed_ && !receive_ && !saw_end_ && unsent_ < kHighWater) {
    await_bytes();
  }
}

void Session::send_chunks() {
  std::array<WSABUF, 8> pieces{};
  const std::size_t count = std::min(pieces.size(), chunks_.size());
  for (std::size_t i = 0; i < count; ++i) {
    pieces[i] = {.len = static_cast<ULONG>(chunks_[i].size()), .buf = chunks_[i].data()};
  }
  DWORD sent = 0;
  const Started started =
      outcome(::WSASend(socket_.get(), pieces.data(), count, &sent, 0, &send_.emplace(), nullptr));
  if (started != Started::kInFlight) {
    send_.reset();
    started == Started::kDone ? forget_sent(sent) : fail();
  }
}

void Session::forget_sent(std::size_t bytes) {
  unsent_ -= bytes;
  while (bytes > 0 && bytes >= chunks_.front().size()) {
    bytes -= chunks_.front().size();
    chunks_.pop_front();
  }
  if (bytes > 0) {
    chunks_.front().erase(chunks_.front().begin(),
                          chunks_.front().begin() + static_cast<std::ptrdiff_t>(bytes));
  }
}

void Session::await_bytes() {
  WSABUF nothing{};
  DWORD flags = 0;
  switch (outcome(
      ::WSARecv(socket_.get(), &nothing, 1, nullptr, &flags, &receive_.emplace(), nullptr))) {
    case Started::kInFlight:
      break;
    case Started::kDone:  // Go to the back of the queue, so that a busy client starves nobody.
      port_->post(key_, &*receive_);
      break;
    case Started::kFailed:
      receive_.reset();
      fail();
  }
}

void Session::read_bytes() {
  std::array<char, 32768> buffer;
  const int count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count > 0) {
    chunks_.emplace_back(buffer.begin(), buffer.begin() + count);
    unsent_ += count;
  } else if (count == 0) {
    saw_end_ = true;
  } else if (::WSAGetLastError() != WSAEWOULDBLOCK) {
    fail();
  }
}

void Session::start(Port& port, ULONG_PTR key) {
  port_ = &port;
  key_ = key;
  port.attach(socket_.get(), key);
  u_long on = 1;
  if (::ioctlsocket(socket_.get(), FIONBIO, &on) != 0 ||
      !::SetFileCompletionNotificationModes(as_handle(socket_.get()),
                                            FILE_SKIP_COMPLETION_PORT_ON_SUCCESS)) {
    fail();
  }
  advance();
}

void Session::on_completion(const Completion& done) {
  const bool was_send = send_ && done.overlapped == &*send_;
  (was_send ? send_ : receive_).reset();
  if (failed_) {
    return;
  }
  if (done.error != 0) {
    fail();
  } else if (was_send) {
    forget_sent(done.bytes);
  } else {
    read_bytes();
  }
  advance();
}

bool Session::finished() const {
  return !receive_ && !send_ && (failed_ || (saw_end_ && unsent_ == 0));
}

// Called when one of the session's operations has failed, at once or in its packet.
void Session::fail() {
  failed_ = true;
  for (auto* operation : {&receive_, &send_}) {
    if (*operation) {
      ::CancelIoEx(as_handle(socket_.get()), &**operation);
    }
  }
}

}  // namespace course
