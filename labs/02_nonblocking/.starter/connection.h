#pragma once

#include <cstddef>
#include <utility>

#include "buffer.h"
#include "labs/common/fd.h"

namespace course {

// One client of an echo server: its socket, and a queue of unsent bytes. Those are the bytes that
// have been received from the client and not yet sent back (the bytes "owed" to it).
//
// No method blocks, raises SIGPIPE, or throws because of something that the client did. Any method
// may be called at any time.
// Labs 03 to 06 use this class unchanged.
class Connection {
 public:
  // The high-water mark. While this many bytes or more are unsent, the connection does not read.
  static constexpr std::size_t kHighWater = 65536;

  // `socket` is already nonblocking.
  explicit Connection(Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  // If wants_read() is true, makes one read of at most kHighWater bytes, and adds them to the
  // queue. It sends nothing. Returns the number of bytes read: 0 if none were, for any reason.
  std::size_t receive();

  // Sends from the queue, until the queue is empty or the socket is full. Returns the number of
  // bytes that this call sent.
  std::size_t flush();

  // True if more bytes may arrive (the stream has not ended, and the socket has not failed), and
  // fewer than kHighWater bytes are unsent.
  [[nodiscard]] bool wants_read() const;

  // True if there are unsent bytes, and the socket has not failed.
  [[nodiscard]] bool wants_write() const;

  // True in two cases: the socket has failed; or the client has finished sending, and no bytes are
  // unsent. For a finished connection, wants_read() and wants_write() are both false. The caller
  // should then destroy it, which closes the socket.
  [[nodiscard]] bool finished() const;

 private:
  // You may change the private part.
  Fd socket_;
  Buffer owed_;           // the unsent bytes
  bool saw_end_ = false;  // a read returned 0
  bool failed_ = false;   // a read or write failed, with an error other than EAGAIN
};

}  // namespace course
