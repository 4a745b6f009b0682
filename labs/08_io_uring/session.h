#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "buffer.h"
#include "labs/common/fd.h"
#include "ring.h"

namespace course {

// One client of an echo server. A Session never reads or writes the socket itself. It requests
// receives and sends, and is told the result of each. Unless the session has failed, two rules hold
// whenever one of its methods returns:
//
//   - a send is in flight, if any bytes are unsent (received, but not yet sent back);
//   - a receive is in flight, if more may arrive and fewer than kHighWater bytes are unsent.
//
// The kernel holds pointers into a Session, so a Session cannot be moved.
class Session {
 public:
  // With this many bytes unsent, or more, the session stops receiving.
  static constexpr std::size_t kHighWater = 65536;

  // Makes no request yet. `ring` must exist for as long as the session does.
  Session(Fd socket, Requests& ring) : socket_(std::move(socket)), ring_(ring) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] int fd() const { return socket_.get(); }

  // Requests the first receive.
  void start();

  // Called when the session's receive, or its send, has completed with `result`. If `result` is an
  // error, the session has failed. It then cancels its other operation, if that is in flight, and
  // never requests anything again.
  void on_received(int result);
  void on_sent(int result);

  // True when nothing is in flight, and one of these holds: the session has failed; or the client
  // has finished sending and no bytes are unsent. Only then may the session be destroyed, which
  // closes the socket.
  [[nodiscard]] bool finished() const;

 private:
  // The private part is yours to change.
  void advance();
  void fail();

  Fd socket_;
  Requests& ring_;
  //   socket ──receive──▶ inbox_ ──▶ backlog_ ──▶ outbox_ ──send──▶ socket
  std::array<char, 4096> inbox_;  // belongs to the kernel while receiving_
  Buffer backlog_;                // never given to the kernel
  Buffer outbox_;                 // belongs to the kernel while sending_
  bool receiving_ = false;
  bool sending_ = false;
  bool saw_end_ = false;  // a receive gave 0
  bool failed_ = false;
};

}  // namespace course
