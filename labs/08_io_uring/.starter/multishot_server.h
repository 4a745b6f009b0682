#pragma once

// The second half of the optional task 5. No graded program includes this file.

#include <cerrno>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>

#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "multishot_ring.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course::multishot {

// Like the Session of session.h, with three differences:
//
//   - It holds no buffer while it has no unsent bytes.
//   - Its receive goes on by itself, so it must cancel that receive when kHighWater bytes are
//     unsent. It keeps the bytes that arrive before the cancel takes effect.
//   - A receive that ends with -ENOBUFS or -ECANCELED has not failed. The session requests another
//     as soon as fewer than kHighWater bytes are unsent.
class Session {
 public:
  static constexpr std::size_t kHighWater = 65536;

  Session(Fd socket, Ring& ring) : ring_(ring), socket_(std::move(socket)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void start() {
    todo(5);
  }

  void on_received(const Completion& done) {
    todo(5);
  }

  void on_sent(int result) {
    todo(5);
  }

  [[nodiscard]] bool finished() const {
    todo(5);
  }

 private:
  // The private part is yours to change.
  Ring& ring_;
  Fd socket_;
  bool receiving_ = false;
  bool stopping_ = false;  // the receive has been cancelled, but has not ended yet
  bool sending_ = false;
  bool saw_end_ = false;
  bool failed_ = false;
  //   socket ──receive──▶ the pool ──▶ backlog_ ──▶ outbox_ ──send──▶ socket
  std::string backlog_;  // never given to the kernel
  std::string outbox_;   // belongs to the kernel while sending_
};

// Like the Server of server.cc. It requests an accept only when the last one has ended.
class Server {
 public:
  explicit Server(Fd listener) : listener_(std::move(listener)) {}

  [[noreturn]] void run() {
    todo(5);
  }

 private:
  // The private part is yours to change.
  Fd listener_;
  std::unordered_map<int, Session> sessions_;
  Ring ring_;           // after sessions_, so it is destroyed first
  bool full_ = false;   // out of descriptors, with no accept in flight
  bool freed_ = false;  // a session ended since accept was requested
};

}  // namespace course::multishot
