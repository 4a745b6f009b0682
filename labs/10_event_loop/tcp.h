#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "buffer.h"
#include "event_loop.h"
#include "labs/common/fd.h"

namespace course {

// A TCP server: gives each new client's nonblocking socket to `on_client`, until it is cleared.
Handle serve_tcp(EventLoop& loop, Fd listener, std::move_only_function<void(Fd)> on_client);

// A connected socket on a loop. The loop keeps it alive until it has closed, so nobody else need.
// To use it after a handler has returned, keep shared_from_this(): every method is safe once it has
// closed. No method blocks, raises SIGPIPE, throws because of the peer, or calls a callback.
class TcpStream : public std::enable_shared_from_this<TcpStream> {
 public:
  // write() says "enough" when this many bytes are queued, or more.
  static constexpr std::size_t kHighWater = 65536;

  // Any of these may be left out. They are destroyed after on_close.
  struct Handlers {
    // Bytes have arrived. The view is good only during the call.
    std::move_only_function<void(TcpStream&, std::string_view)> on_data = nullptr;
    // The peer has finished sending, but may still be reading. If left out, end() is called.
    std::move_only_function<void(TcpStream&)> on_end = nullptr;
    // write() said "enough", and the queue has since emptied, even after end(). Pending phase.
    std::move_only_function<void(TcpStream&)> on_drain = nullptr;
    // The socket is closed, with the error of the read or write that failed, if one did. It comes
    // once, in the close phase, after the `done` of every write that was made before the closing.
    std::move_only_function<void(TcpStream&, std::error_code)> on_close = nullptr;
  };

  // Starts reading from `socket`, which is already nonblocking.
  static std::shared_ptr<TcpStream> open(EventLoop& loop, Fd socket, Handlers handlers);

  // Sends what the socket will take now, and queues the rest. Returns false for "enough": the bytes
  // were taken, but wait for on_drain before writing more. It also returns false if the stream is
  // not writable(), or has just failed; then it takes nothing, and no on_drain will come for it.
  //
  // `done` is called once, in a pending phase: with no error when the kernel has taken all of these
  // bytes and those of every earlier write, or with an error when it never will.
  using Done = std::move_only_function<void(std::error_code)>;
  bool write(std::string_view bytes, Done done = {});

  // True until end() or close() is called, or a read or write fails.
  [[nodiscard]] bool writable() const;

  // Bytes that are waiting for the kernel to take them.
  [[nodiscard]] std::size_t queued() const;

  // While paused it does not read, so the socket fills and TCP stops the peer.
  void pause();
  void resume();

  // Sends what is queued, then shuts down the sending side. Closes when the peer has ended too.
  void end();

  // Drops what is queued, and closes. No handler but on_close is called after this.
  void close();

  // As for the loop's handles: whether this stream, while it is open, keeps the loop alive.
  void ref();
  void unref();

 private:
  // The private part is yours to change.
  struct Write {
    std::uint64_t end;  // it is complete when sent_ reaches this
    Done done;
  };

  TcpStream(EventLoop& loop, int fd, Handlers handlers)
      : loop_(loop), handlers_(std::move(handlers)), fd_(fd) {}

  EventLoop& loop_;
  Handlers handlers_;
  Handle watcher_;  // which owns the socket
  Buffer queue_;
  std::list<Write> writes_;
  std::uint64_t sent_ = 0;
  int fd_;
  bool paused_ = false;
  bool owes_drain_ = false;
  bool ending_ = false;
  bool shut_down_ = false;
  bool peer_ended_ = false;
  bool closed_ = false;
};

}  // namespace course
