#include "websocket.h"

#include <optional>
#include <system_error>
#include <utility>

namespace course {

WebSocket::WebSocket(const Setting& setting, Fd socket) : setting_(setting) {
  TcpStream::Handlers handlers;
  handlers.on_data = [this](TcpStream&, std::string_view bytes) { on_bytes(bytes); };
  handlers.on_drain = [](TcpStream& stream) { stream.resume(); };
  handlers.on_close = [this](TcpStream&, std::error_code) {
    state_ = Over{};
    setting_.loop.clear(timer_);
    on_closed();
  };
  stream_ = TcpStream::open(setting_.loop, std::move(socket), std::move(handlers));
  drop_after(setting_.handshake);
}

void WebSocket::accept(std::string_view key) {
  if (!is<Asking>()) {
    return;
  }
  state_ = Open{};
  setting_.loop.clear(timer_);
  stream_->write(upgrade_response(key));
  stream_->resume();
  if (!unread_.empty()) {
    setting_.loop.next_tick([this] { take_frames(); });
  }
}

void WebSocket::respond(std::string_view response) {
  if (is<Asking>()) {
    say_last(response);
  }
}

void WebSocket::send(std::string_view frame) {
  if (!is<Open>()) {
    return;
  }
  if (stream_->queued() + frame.size() > kMostQueued) {
    drop();
  } else {
    stream_->write(frame);
  }
}

void WebSocket::close(CloseCode code) {
  if (is<Open>()) {
    say_last(encode_close(code));
  } else if (!is<Over>()) {
    drop();
  }
}

void WebSocket::heartbeat() {
  Open* const open = std::get_if<Open>(&state_);
  if (open == nullptr) {
    return;
  }
  if (std::exchange(open->awaits_answer, true)) {
    drop();
  } else {
    stream_->resume();
    send(encode_frame(Opcode::kPing, ""));
  }
}

void WebSocket::on_bytes(std::string_view bytes) {
  if (is<Over>()) {
    return;
  }
  unread_ += bytes;
  if (Open* const open = std::get_if<Open>(&state_)) {
    open->awaits_answer = false;
    take_frames();
  } else if (is<Reading>()) {
    take_head();
  }
}

void WebSocket::take_head() {
  const std::string_view allowed = std::string_view(unread_).substr(0, kLongestHead);
  const std::size_t end = allowed.find(kEndOfHead);
  if (end == std::string_view::npos) {
    if (allowed.size() == kLongestHead) {
      say_last(http_response(431));
    }
    return;
  }
  const std::size_t size = end + kEndOfHead.size();
  const auto request = parse_request(allowed.substr(0, size));
  unread_.erase(0, size);
  unread_.shrink_to_fit();
  if (!request) {
    say_last(http_response(request.error()));
    return;
  }
  state_ = Asking{};
  stream_->pause();
  on_request(*request);
}

void WebSocket::take_frames() {
  std::size_t taken = 0;
  while (Open* const open = std::get_if<Open>(&state_)) {
    const std::size_t size = take_frame(*open, std::string_view(unread_).substr(taken));
    if (size == 0) {
      break;
    }
    taken += size;
  }
  if (taken > 0) {
    unread_.erase(0, taken);
    unread_.shrink_to_fit();
  }
  if (is<Open>() && stream_->queued() >= TcpStream::kHighWater) {
    stream_->pause();
  }
}

// Returns the size of the frame that `bytes` begin with, or 0 if it is not whole or is refused.
// Anything that it calls may end the state, and `open` with it.
std::size_t WebSocket::take_frame(Open& open, std::string_view bytes) {
  const std::optional<FrameHeader> parsed = parse_header(bytes);
  if (!parsed) {
    return 0;
  }
  const FrameHeader& header = *parsed;
  const bool is_data = !header.is_control();
  const bool continues = header.opcode == Opcode::kContinuation;
  const bool begun = open.kind != Opcode::kContinuation;
  if (!header.legal || (is_data && continues != begun)) {
    close(CloseCode::kProtocolError);
    return 0;
  }
  if (is_data && header.length > kLongestMessage - open.fragments.size()) {
    close(CloseCode::kTooBig);
    return 0;
  }
  if (bytes.size() - header.size < header.length) {
    return 0;
  }
  std::string payload = unmask(header, bytes.substr(header.size, header.length));
  if (is_data) {
    take_data(open, header, std::move(payload));
  } else if (header.opcode == Opcode::kPing) {
    send(encode_frame(Opcode::kPong, payload));
  } else if (header.opcode == Opcode::kClose) {
    close(answer_to_close(payload));
  }
  return header.size + header.length;
}

void WebSocket::take_data(Open& open, const FrameHeader& header, std::string payload) {
  if (header.opcode == Opcode::kContinuation) {
    open.fragments += payload;
  } else {
    open.kind = header.opcode;
    open.fragments = std::move(payload);
  }
  if (!header.final) {
    return;
  }
  std::string message;
  message.swap(open.fragments);
  const Opcode kind = std::exchange(open.kind, Opcode::kContinuation);
  if (kind == Opcode::kText && !is_utf8(message)) {
    close(CloseCode::kNotUtf8);
  } else {
    on_message(kind, message);
  }
}

void WebSocket::say_last(std::string_view words) {
  state_ = Over{};
  stream_->write(words);
  stream_->end();
  stream_->resume();
  drop_after(setting_.closing);
}

void WebSocket::drop() {
  state_ = Over{};
  stream_->close();
}

void WebSocket::drop_after(Duration delay) {
  setting_.loop.clear(timer_);
  timer_ = setting_.loop.set_timeout(delay, [this] { drop(); });
}

}  // namespace course
