#include "session.h"

#include <cstddef>

namespace course {

namespace {

constexpr std::size_t kLargestParcel = 16384;

}  // namespace

// Asks for whichever of a send and a receive ought to be in flight, and is not.
void Session::advance() {
  if (state_ == State::kFailed) {
    return;
  }
  if (!sending() && !owed_.empty()) {
    parcel_ = owed_.bytes().substr(0, kLargestParcel);
    ring_.send(fd(), parcel_);
  }
  if (!receiving_ && state_ == State::kOpen && owed_.size() < kHighWater) {
    receiving_ = true;
    ring_.receive(fd(), inbox_);
  }
}

void Session::start() { advance(); }

void Session::on_received(int result) {
  receiving_ = false;
  if (result < 0) {
    fail();
  } else if (result > 0) {
    owed_.append({inbox_.data(), static_cast<std::size_t>(result)});
  } else if (state_ == State::kOpen) {
    state_ = State::kDraining;
  }
  advance();
}

void Session::on_sent(int result) {
  parcel_.clear();
  if (result < 0) {
    fail();
  } else {
    owed_.consume(static_cast<std::size_t>(result));
  }
  advance();
}

// One of its operations has ended in an error.
void Session::fail() {
  state_ = State::kFailed;
  if (receiving_) {
    ring_.cancel(fd(), Operation::kReceive);
  }
  if (sending()) {
    ring_.cancel(fd(), Operation::kSend);
  }
}

bool Session::finished() const {
  if (receiving_ || sending()) {
    return false;
  }
  return state_ == State::kFailed || (state_ == State::kDraining && owed_.empty());
}

}  // namespace course
