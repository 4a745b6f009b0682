#include "session.h"

#include <utility>

namespace course {

// SOLUTION
// Whether a packet will come. It will even if the call has succeeded at once.
bool Session::has_begun(int result) {
  if (result == 0 || ::WSAGetLastError() == WSA_IO_PENDING) {
    return true;
  }
  fail();
  return false;
}

// END SOLUTION
// Starts a send, a receive or both, if the rules in session.h need one that is not in flight.
void Session::advance() {
  // SOLUTION task 3
  if (!failed_ && !sending_) {
    // Appending may move a vector's bytes, so new ones wait in backlog_ until no send is in flight.
    if (outbox_.empty()) {
      std::swap(outbox_, backlog_);
    }
    if (!outbox_.empty()) {
      WSABUF bytes{.len = static_cast<ULONG>(outbox_.size()), .buf = outbox_.data()};
      send_ = {};
      sending_ = has_begun(::WSASend(socket_.get(), &bytes, 1, nullptr, 0, &send_, nullptr));
    }
  }
  // Not receiving is the backpressure: the socket fills, and TCP stops the client.
  if (!failed_ && !receiving_ && !saw_end_ && outbox_.size() + backlog_.size() < kHighWater) {
    WSABUF room{.len = static_cast<ULONG>(inbox_.size()), .buf = inbox_.data()};
    DWORD flags = 0;
    receive_ = {};
    receiving_ = has_begun(::WSARecv(socket_.get(), &room, 1, nullptr, &flags, &receive_, nullptr));
  }
  // END SOLUTION
}

void Session::start(Port& port, ULONG_PTR key) {
  // SOLUTION task 3
  port.attach(socket_.get(), key);
  advance();
  // END SOLUTION
}

void Session::on_completion(const Completion& done) {
  // SOLUTION task 3
  const bool is_receive = done.overlapped == &receive_;
  (is_receive ? receiving_ : sending_) = false;
  if (done.error != 0) {
    fail();
  } else if (!is_receive) {
    outbox_.erase(outbox_.begin(), outbox_.begin() + done.bytes);
  } else if (done.bytes == 0) {
    saw_end_ = true;  // The client may have closed only its half, and still be reading.
  } else {
    backlog_.insert(backlog_.end(), inbox_.begin(), inbox_.begin() + done.bytes);
  }
  advance();
  // END SOLUTION
}

bool Session::finished() const {
  // SOLUTION task 3
  // With anything owed, a send would be in flight.
  return !receiving_ && !sending_ && (failed_ || saw_end_);
  // END SOLUTION
}

// Called when one of the session's operations has failed, at once or in its packet.
void Session::fail() {
  // SOLUTION task 5
  // This cancels the other operation. Its memory is still Windows's until its packet comes.
  failed_ = true;
  socket_.close();
  // END SOLUTION
}

}  // namespace course
