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
    // SOLUTION task 5
    advance();
    // END SOLUTION
  }

  void on_received(const Completion& done) {
    // SOLUTION task 5
    // Copying frees the buffer. If it were held until its bytes were sent, one client that never
    // reads could hold the whole pool.
    backlog_.append(done.bytes);
    if (!done.more) {
      receiving_ = stopping_ = false;
    }
    if (done.result == 0) {
      saw_end_ = true;
    } else if (done.result < 0 && done.result != -ENOBUFS && done.result != -ECANCELED) {
      fail();
    }
    advance();
    // END SOLUTION
  }

  void on_sent(int result) {
    // SOLUTION task 5
    sending_ = false;
    if (result >= 0) {
      outbox_.erase(0, static_cast<std::size_t>(result));
    } else {
      fail();
    }
    advance();
    // END SOLUTION
  }

  [[nodiscard]] bool finished() const {
    // SOLUTION task 5
    return !receiving_ && !sending_ && (failed_ || saw_end_);
    // END SOLUTION
  }

 private:
  // The private part is yours to change.
  // SOLUTION
  void advance() {
    if (!sending_ && !failed_) {
      if (outbox_.empty()) {
        outbox_.shrink_to_fit();  // An empty string keeps its memory unless it is told not to.
        std::swap(outbox_, backlog_);
      }
      if (!outbox_.empty()) {
        ring_.send(socket_.get(), outbox_);
        sending_ = true;
      }
    }
    const bool wants_more = !failed_ && !saw_end_ && outbox_.size() + backlog_.size() < kHighWater;
    if (wants_more && !receiving_) {
      ring_.receive(socket_.get());
      receiving_ = true;
    } else if (!wants_more && receiving_ && !stopping_) {
      ring_.cancel(socket_.get(), Operation::kReceive);
      stopping_ = true;
    }
  }

  // advance() cancels the receive.
  void fail() {
    failed_ = true;
    if (sending_) {
      ring_.cancel(socket_.get(), Operation::kSend);
    }
  }

  // END SOLUTION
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
    // SOLUTION task 5
    ask_for_clients();
    for (;;) {
      for (const Completion& done : ring_.wait()) {
        if (done.operation == Operation::kAccept) {
          admit(done);
        } else {
          serve(done);
        }
      }
    }
    // END SOLUTION
  }

 private:
  // The private part is yours to change.
  // SOLUTION
  void admit(const Completion& done) {
    const bool no_descriptor = done.result == -EMFILE || done.result == -ENFILE;
    if (done.result >= 0) {
      sessions_.try_emplace(done.result, Fd(done.result), ring_).first->second.start();
    } else if (!no_descriptor || sessions_.empty()) {
      back_off_from_accept(-done.result);
    }
    if (!done.more) {
      full_ = no_descriptor && !freed_ && !sessions_.empty();
      if (!full_) {
        ask_for_clients();
      }
    }
  }

  void serve(const Completion& done) {
    Session& session = sessions_.at(done.fd);
    if (done.operation == Operation::kReceive) {
      session.on_received(done);
    } else {
      session.on_sent(done.result);
    }
    if (session.finished()) {
      sessions_.erase(done.fd);
      freed_ = true;
      if (std::exchange(full_, false)) {
        ask_for_clients();
      }
    }
  }

  void ask_for_clients() {
    ring_.accept(listener_.get());
    freed_ = false;
  }

  // END SOLUTION
  Fd listener_;
  std::unordered_map<int, Session> sessions_;
  Ring ring_;           // after sessions_, so it is destroyed first
  bool full_ = false;   // out of descriptors, with no accept in flight
  bool freed_ = false;  // a session ended since accept was requested
};

}  // namespace course::multishot
