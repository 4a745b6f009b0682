#include "session.h"

#include <cstddef>
#include <utility>

namespace course {

// Requests a send, a receive or both, if the rules in session.h need one that is not in flight.
void Session::advance() {
  // SOLUTION task 2
  if (failed_) {
    return;
  }
  if (!sending_) {
    // Appending may move a Buffer's bytes, so new ones wait in backlog_ until no send is in flight.
    if (outbox_.empty()) {
      std::swap(outbox_, backlog_);
    }
    if (!outbox_.empty()) {
      ring_.send(fd(), outbox_.bytes());
      sending_ = true;
    }
  }
  // Not receiving is the backpressure: the socket fills, and TCP stops the client.
  if (!receiving_ && !saw_end_ && outbox_.size() + backlog_.size() < kHighWater) {
    ring_.receive(fd(), inbox_);
    receiving_ = true;
  }
  // END SOLUTION
}

void Session::start() {
  // SOLUTION task 2
  advance();
  // END SOLUTION
}

void Session::on_received(int result) {
  // SOLUTION task 2
  receiving_ = false;
  if (result > 0) {
    backlog_.append({inbox_.data(), static_cast<std::size_t>(result)});
  } else if (result == 0) {
    saw_end_ = true;  // The client may have closed only its half, and still be reading.
  } else {
    fail();
  }
  advance();
  // END SOLUTION
}

void Session::on_sent(int result) {
  // SOLUTION task 2
  sending_ = false;
  if (result >= 0) {
    outbox_.consume(static_cast<std::size_t>(result));
  } else {
    fail();
  }
  advance();
  // END SOLUTION
}

// Called when one of the session's operations has ended in an error.
void Session::fail() {
  // SOLUTION task 3
  // close() would not end the other one: the ring has its own hold on the socket.
  failed_ = true;
  if (receiving_) {
    ring_.cancel(fd(), Operation::kReceive);
  }
  if (sending_) {
    ring_.cancel(fd(), Operation::kSend);
  }
  // END SOLUTION
}

bool Session::finished() const {
  // SOLUTION task 3
  // With anything owed, a send would be in flight.
  return !receiving_ && !sending_ && (failed_ || saw_end_);
  // END SOLUTION
}

}  // namespace course
