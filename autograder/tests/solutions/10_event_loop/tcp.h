#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"

namespace course {

Handle serve_tcp(EventLoop& loop, Fd listener, std::move_only_function<void(Fd)> on_client);

class TcpStream : public std::enable_shared_from_this<TcpStream> {
 public:
  static constexpr std::size_t kHighWater = 65536;

  struct Handlers {
    std::move_only_function<void(TcpStream&, std::string_view)> on_data = nullptr;
    std::move_only_function<void(TcpStream&)> on_end = nullptr;
    std::move_only_function<void(TcpStream&)> on_drain = nullptr;
    std::move_only_function<void(TcpStream&, std::error_code)> on_close = nullptr;
  };

  static std::shared_ptr<TcpStream> open(EventLoop& loop, Fd socket, Handlers handlers);

  using Done = std::move_only_function<void(std::error_code)>;
  bool write(std::string_view bytes, Done done = {});

  [[nodiscard]] std::size_t queued() const { return queued_; }

  void pause();
  void resume();

  void end();

  void close();

  [[nodiscard]] bool writable() const { return !closed_ && sending_ == Sending::kOpen; }
  void ref() { loop_.ref(watcher_); }
  void unref() { loop_.unref(watcher_); }

 private:
  // One call of write(), until the kernel has taken all of it.
  struct Chunk {
    std::string bytes;
    std::size_t taken;
    Done done;
  };
  enum class Sending : std::uint8_t { kOpen, kEnding, kShutDown };

  TcpStream(EventLoop& loop, int fd, Handlers handlers)
      : loop_(loop), handlers_(std::move(handlers)), fd_(fd) {}

  void on_ready(Events events);
  void receive();
  void flush();
  void report(Done done, std::error_code error);
  void update();
  void finish(std::error_code error);

  EventLoop& loop_;
  Handlers handlers_;
  Handle watcher_;  // which owns the socket
  std::list<Chunk> chunks_;
  std::size_t queued_ = 0;
  int fd_;
  Sending sending_ = Sending::kOpen;
  bool paused_ = false;
  bool owes_drain_ = false;
  bool peer_ended_ = false;
  bool closed_ = false;
};

}  // namespace course
