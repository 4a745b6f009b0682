#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "buffer.h"
#include "labs/common/fd.h"
#include "ring.h"

namespace course {

// One client of an echo server. It makes no read or write of its own: it asks for them, and is told
// how each one ended. Whenever one of its methods returns, and unless it has failed:
//
//   - a send is in flight, if anything is owed;
//   - a receive is in flight, if more may arrive and less than kHighWater is owed.
//
// The kernel holds pointers into it, so it cannot be moved.
class Session {
 public:
  // With this many bytes owed, or more, the session stops receiving.
  static constexpr std::size_t kHighWater = 65536;

  // Asks for nothing yet. `ring` must outlive it.
  Session(Fd socket, Requests& ring) : socket_(std::move(socket)), ring_(ring) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] int fd() const { return socket_.get(); }

  // Asks for the first receive.
  void start();

  // Its receive, or its send, has completed with `result`. If that is an error, the session has
  // failed: it cancels the other operation, if that is in flight, and never asks for anything more.
  void on_received(int result);
  void on_sent(int result);

  // Nothing is in flight, and either it has failed, or the client has finished sending and is owed
  // nothing. Only then may it be destroyed, which closes the socket.
  [[nodiscard]] bool finished() const;

 private:
  // The private part is yours to change.
  enum class State : std::uint8_t { kOpen, kDraining, kFailed };

  void advance();
  void fail();
  [[nodiscard]] bool sending() const { return !parcel_.empty(); }

  Fd socket_;
  Requests& ring_;
  State state_ = State::kOpen;
  bool receiving_ = false;
  std::array<char, 2048> inbox_{};  // the kernel's, while receiving_
  Buffer owed_;                     // all that is not known to have gone; never the kernel's
  std::string parcel_;              // a copy of the front of owed_, while a send is in flight
};

}  // namespace course
