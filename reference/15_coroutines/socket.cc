#include "socket.h"

#include <system_error>

namespace course {

// SOLUTION
// The handlers share this, because the stream calls on_close and `done` after the Socket has gone.
struct Socket::State {
  [[nodiscard]] bool has_news() const { return !received.empty() || peer_ended || read_error; }

  // It looks again, because a wake-up may have been meant for a read that was then cancelled.
  void wake_reader() {
    if (reader && has_news()) {
      std::exchange(reader, nullptr).resume();
    }
  }

  std::shared_ptr<TcpStream> stream;
  std::string received;
  std::coroutine_handle<> reader;  // null unless a read is waiting
  std::coroutine_handle<> writer;
  std::error_code read_error;
  std::error_code write_error;
  unsigned unfinished_writes = 0;  // Cancelled ones count too.
  bool peer_ended = false;
};

// END SOLUTION
Socket::Socket(Fd socket) {
  // SOLUTION task 6
  state_ = std::make_shared<State>();
  const auto on_data = [state = state_](TcpStream& stream, std::string_view bytes) {
    state->received.append(bytes);
    // Pausing at every read would work too, but would cost two epoll_ctl calls each time.
    if (!state->reader) {
      stream.pause();
    }
    state->wake_reader();
  };
  const auto on_end = [state = state_](TcpStream&) {
    state->peer_ended = true;
    state->wake_reader();
  };
  const auto on_close = [state = state_](TcpStream&, std::error_code error) {
    state->read_error = error ? error : std::make_error_code(std::errc::operation_canceled);
    state->wake_reader();
  };
  state_->stream = TcpStream::open(this_loop(), std::move(socket),
                                   {.on_data = on_data, .on_end = on_end, .on_close = on_close});
  // END SOLUTION
}

Socket::~Socket() {
  // SOLUTION task 6
  state_->stream->close();
  // END SOLUTION
}

// Reading

Socket::Reading Socket::read() { return Reading(state_); }

Socket::Reading::~Reading() {
  // SOLUTION task 6
  state_->reader = nullptr;
  // END SOLUTION
}

void Socket::Reading::await_suspend(std::coroutine_handle<> waiting) {
  // SOLUTION task 6
  state_->reader = waiting;
  if (state_->has_news()) {
    this_loop().queue_microtask([state = state_] { state->wake_reader(); });
  } else {
    state_->stream->resume();
  }
  // END SOLUTION
}

std::optional<std::string> Socket::Reading::await_resume() {
  // SOLUTION task 6
  // The bytes leave the state only here, so a read that is cancelled has taken none.
  if (!state_->received.empty()) {
    return std::exchange(state_->received, {});
  }
  if (state_->peer_ended) {
    return std::nullopt;
  }
  throw std::system_error(state_->read_error, "read");
  // END SOLUTION
}

// Writing

Socket::Writing Socket::write(std::string_view bytes) {
  // SOLUTION task 6
  ++state_->unfinished_writes;
  state_->stream->write(bytes, [state = state_](std::error_code error) {
    state->write_error = error;
    if (--state->unfinished_writes == 0 && state->writer) {
      std::exchange(state->writer, nullptr).resume();
    }
  });
  return Writing(state_);
  // END SOLUTION
}

Socket::Writing::~Writing() {
  // SOLUTION task 6
  state_->writer = nullptr;
  // END SOLUTION
}

void Socket::Writing::await_suspend(std::coroutine_handle<> waiting) {
  // SOLUTION task 6
  state_->writer = waiting;
  // END SOLUTION
}

void Socket::Writing::await_resume() {
  // SOLUTION task 6
  if (state_->write_error) {
    throw std::system_error(state_->write_error, "write");
  }
  // END SOLUTION
}

}  // namespace course
