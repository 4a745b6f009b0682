#pragma once

#include <coroutine>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "labs/common/fd.h"
#include "task.h"
#include "tcp.h"

namespace course {

// A TcpStream for coroutines. Always await the result of read() or write() at once, as in
// `co_await socket.read()`. One read and one write may be waiting at the same time, but not two of
// either.
//
// Both always suspend. The coroutine resumes later, from a microtask or any other callback of the
// loop. It may be cancelled at any moment before that, and the Socket can then still be used.
class Socket {
 public:
  class Reading;
  class Writing;

  // `socket` is connected and nonblocking.
  explicit Socket(Fd socket);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // Closes the stream, which discards any bytes that the kernel has not accepted. If another
  // coroutine is still waiting for bytes or for room, its co_await throws std::system_error. That
  // happens later, and not inside this destructor.
  ~Socket();

  // The co_await gives a std::optional<std::string>. That has the next bytes, at least one, as soon
  // as there are any. When the peer has finished sending and all its bytes have been read, this and
  // every later read gives std::nullopt. You can still write then. If the connection fails before
  // that, this and every later read throws std::system_error. (Bytes that had already arrived may
  // come first.)
  //
  // A read that is cancelled loses no bytes: the next read gets them. While nobody reads, the
  // Socket soon pauses its stream. It keeps at most 1 MiB, or one on_data if that is larger.
  Reading read();

  // Gives the bytes to the stream now. The co_await ends when the kernel has accepted all of them,
  // as lab 01's send_all does. If that will never happen, it throws std::system_error.
  //
  // The bytes of a write that is cancelled are still sent, before those of the next write.
  Writing write(std::string_view bytes);

 private:
  // The private part is yours to change, and so are the two awaiters below.
  struct State;  // what the Socket shares with the stream's handlers; define it in socket.cc
  std::shared_ptr<State> state_;
};

class Socket::Reading {
 public:
  explicit Reading(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading();

  [[nodiscard]] bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> waiting);
  std::optional<std::string> await_resume();

 private:
  std::shared_ptr<State> state_;
};

class Socket::Writing {
 public:
  explicit Writing(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing();

  [[nodiscard]] bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> waiting);
  void await_resume();

 private:
  std::shared_ptr<State> state_;
};

}  // namespace course
