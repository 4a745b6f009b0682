#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "buffer.h"
#include "labs/common/fd.h"

namespace course {

// One client of an echo server: its socket, and the bytes that it is still owed. No method blocks,
// throws because of the client, or raises SIGPIPE, and each may be called at any time.
// Labs 03 to 06 use this class unchanged.
class Connection {
 public:
  // With this many bytes owed, or more, the connection stops reading.
  static constexpr std::size_t kHighWater = 65536;

  // `socket` is already nonblocking.
  explicit Connection(Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  // If wants_read(), reads once, at most kHighWater bytes, and queues them. Sends nothing.
  // Returns the number of bytes read: 0 if there were none, for whatever reason.
  std::size_t receive();

  // Sends what is owed, until nothing is left or the socket is full. Returns the number sent.
  std::size_t flush();

  // More may arrive, and less than kHighWater is owed.
  [[nodiscard]] bool wants_read() const;

  // Something is owed, and the socket has not failed.
  [[nodiscard]] bool wants_write() const;

  // The socket has failed, or the client has finished sending and is owed nothing. A finished
  // connection wants neither to read nor to write. Destroy it, which closes the socket.
  [[nodiscard]] bool finished() const;

 private:
  enum class Phase : std::uint8_t { kOpen, kDraining, kBroken };

  void note_error(int error);

  Fd socket_;
  Buffer owed_;
  Phase phase_ = Phase::kOpen;
};

}  // namespace course
