#include "socket.h"

#include <cstddef>
#include <list>
#include <system_error>

namespace course {

constexpr std::size_t kEnough = 256UL * 1024;  // The stream is paused when this much is unread.

struct Socket::State : std::enable_shared_from_this<State> {
  [[nodiscard]] bool has_news() const { return error || ended || !chunks.empty(); }

  // In the next pending phase, resumes whoever is reading then, if there is still news.
  void wake_later() {
    if (!reader) {
      return;
    }
    this_loop().defer([self = shared_from_this()] {
      if (self->reader && self->has_news()) {
        std::exchange(self->reader, nullptr).resume();
      }
    });
  }

  std::weak_ptr<TcpStream> stream;
  std::list<std::string> chunks;
  std::size_t kept = 0;
  bool ended = false;
  std::error_code error;
  std::coroutine_handle<> reader;
};

Socket::Socket(Fd socket) : state_(std::make_shared<State>()) {
  TcpStream::Handlers handlers;
  handlers.on_data = [state = state_](TcpStream& stream, std::string_view bytes) {
    state->chunks.emplace_back(bytes);
    state->kept += bytes.size();
    if (state->kept >= kEnough) {
      stream.pause();
    }
    state->wake_later();
  };
  handlers.on_end = [state = state_](TcpStream&) {
    state->ended = true;
    state->wake_later();
  };
  handlers.on_close = [state = state_](TcpStream&, std::error_code error) {
    if (state->ended && state->chunks.empty()) {
      return;
    }
    state->error = error ? error : std::make_error_code(std::errc::operation_canceled);
    state->wake_later();
  };
  stream_ = TcpStream::open(this_loop(), std::move(socket), std::move(handlers));
  state_->stream = stream_;
}

Socket::~Socket() { stream_->close(); }

// Reading

Socket::Reading Socket::read() { return Reading(state_); }

Socket::Reading::~Reading() { state_->reader = nullptr; }

void Socket::Reading::await_suspend(std::coroutine_handle<> waiting) {
  state_->reader = waiting;
  if (state_->has_news()) {
    state_->wake_later();
  } else if (const auto stream = state_->stream.lock()) {
    stream->resume();
  }
}

std::optional<std::string> Socket::Reading::await_resume() {
  if (state_->error) {
    throw std::system_error(state_->error, "read");
  }
  if (state_->chunks.empty()) {
    return std::nullopt;
  }
  std::string bytes = std::move(state_->chunks.front());
  state_->chunks.pop_front();
  state_->kept -= bytes.size();
  return bytes;
}

// Writing

Socket::Writing Socket::write(std::string_view bytes) { return {*stream_, bytes}; }

Socket::Writing::Writing(TcpStream& stream, std::string_view bytes) {
  stream.write(bytes, [waker = spot_.waker()](std::error_code error) { waker.wake(error); });
}

void Socket::Writing::await_suspend(std::coroutine_handle<> waiting) {
  spot_.await_suspend(waiting);
}

void Socket::Writing::await_resume() {
  if (const std::error_code error = spot_.await_resume()) {
    throw std::system_error(error, "write");
  }
}

}  // namespace course
