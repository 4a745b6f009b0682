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

// A TCP server. It gives each new client's nonblocking socket to `on_client`, until the handle that
// it returns is cleared.
Handle serve_tcp(EventLoop& loop, Fd listener, std::move_only_function<void(Fd)> on_client);

// A connected socket on a loop. The loop keeps the stream alive until it has closed, so the user
// does not have to keep a pointer. To use the stream after a handler has returned, keep
// shared_from_this(). It is safe to call every method after the stream has closed.
//
// No method blocks, raises SIGPIPE, throws because of something that the peer did, or calls a
// callback.
class TcpStream : public std::enable_shared_from_this<TcpStream> {
 public:
  // The high-water mark. When this many bytes or more are queued, write() returns false, which
  // tells the caller "enough for now".
  static constexpr std::size_t kHighWater = 65536;

  // Any of these handlers may be left out. The stream destroys them after it has called on_close.
  struct Handlers {
    // Called when bytes have arrived. The view is valid only during the call.
    std::move_only_function<void(TcpStream&, std::string_view)> on_data = nullptr;
    // Called when the peer has finished sending. The peer may still be reading. If this handler is
    // left out, the stream calls end() instead.
    std::move_only_function<void(TcpStream&)> on_end = nullptr;
    // Called in a pending phase when write() has said "enough" and the queue has since become
    // empty. It is called even after end().
    std::move_only_function<void(TcpStream&)> on_drain = nullptr;
    // Called when the socket has been closed. If a read or write failed, the argument is its error.
    // It is called once, in the close phase, after the `done` of every write that was made before
    // the stream closed.
    std::move_only_function<void(TcpStream&, std::error_code)> on_close = nullptr;
  };

  // Starts reading from `socket`, which is already nonblocking.
  static std::shared_ptr<TcpStream> open(EventLoop& loop, Fd socket, Handlers handlers);

  // Sends what the socket accepts now, and queues the rest. Returns false in two cases:
  // - "Enough": kHighWater bytes or more are now queued. The stream has accepted the bytes, but the
  //   caller should wait for on_drain before it writes more.
  // - The stream is not writable(), or this write has just failed. The stream accepts nothing, and
  //   no on_drain will follow for this write.
  //
  // `done` is called once, in a pending phase. It gets no error when the kernel has accepted all
  // the bytes of this write and of every earlier write. It gets an error if that will never happen.
  using Done = std::move_only_function<void(std::error_code)>;
  bool write(std::string_view bytes, Done done = {});

  // True until end() or close() is called, or a read or write fails.
  [[nodiscard]] bool writable() const;

  // The number of bytes in the queue, which the kernel has not yet accepted.
  [[nodiscard]] std::size_t queued() const;

  // A paused stream does not read. The socket's receive buffer then fills, and TCP makes the peer
  // stop sending.
  void pause();
  void resume();

  // Sends what is queued, and then shuts down the sending side. The stream closes when the peer has
  // finished sending too.
  void end();

  // Discards what is queued, and closes. After this, the only one of the Handlers that is called is
  // on_close.
  void close();

  // These work like the loop's ref() and unref(). They set whether this stream keeps the loop alive
  // while it is open.
  void ref();
  void unref();

 private:
  // REFERENCE
  // A server has many idle streams, so a stream keeps no room for what it is not using. "A smaller
  // stream", in the handout, leads from the starter's simpler members to these.
  struct Write {
    std::uint64_t end;  // the write is complete when the queue's `sent` reaches this number
    Done done;
  };
  struct Queue {
    Buffer unsent;
    std::list<Write> writes;
    std::uint64_t sent = 0;
    bool owes_drain = false;
  };
  // A handler takes 40 bytes even if it was left out, and a null pointer takes 8. So the two that
  // are called only once are behind pointers.
  struct StoredHandlers {
    decltype(Handlers::on_data) on_data;
    decltype(Handlers::on_drain) on_drain;
    std::unique_ptr<decltype(Handlers::on_end)> on_end;
    std::unique_ptr<decltype(Handlers::on_close)> on_close;
  };

  TcpStream(EventLoop& loop, int fd, Handlers handlers);
  // SOLUTION

  void on_ready(Events events);
  void receive();
  void send_queued();
  [[nodiscard]] std::expected<std::size_t, std::error_code> send_some(std::string_view bytes) const;
  void update();
  void report(Done&& done, std::error_code error);
  void close_with(std::error_code error);
  // END SOLUTION

  EventLoop& loop_;
  Handle watcher_;                // The watcher owns the socket.
  std::unique_ptr<Queue> queue_;  // null unless there are unsent bytes
  int fd_;
  bool paused_ : 1 = false;
  bool ending_ : 1 = false;
  bool shut_down_ : 1 = false;
  bool peer_ended_ : 1 = false;
  bool closed_ : 1 = false;
  StoredHandlers handlers_;
  // STARTER
  // // The private part is yours to change.
  // struct Write {
  //   std::uint64_t end;  // the write is complete when sent_ reaches this number
  //   Done done;
  // };
  //
  // TcpStream(EventLoop& loop, int fd, Handlers handlers)
  //     : loop_(loop), handlers_(std::move(handlers)), fd_(fd) {}
  //
  // EventLoop& loop_;
  // Handlers handlers_;
  // Handle watcher_;  // The watcher owns the socket.
  // Buffer queue_;
  // std::list<Write> writes_;
  // std::uint64_t sent_ = 0;
  // int fd_;
  // bool paused_ = false;
  // bool owes_drain_ = false;
  // bool ending_ = false;
  // bool shut_down_ = false;
  // bool peer_ended_ = false;
  // bool closed_ = false;
  // END REFERENCE
};

}  // namespace course
