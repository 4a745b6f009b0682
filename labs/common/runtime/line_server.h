#pragma once

// For labs 11 and 12. It is built on your lab 10.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "event_loop.h"
#include "labs/common/callback.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "tcp.h"

namespace course {

// May be called at any time, even when the client has gone. Only the first call counts.
using Reply = std::function<void(const Outcome<std::string>&)>;
using Service = std::function<void(const std::string& line, Reply reply)>;

// A client sends one line. It gets "OK " and a value, or "ERROR " and a message; then a newline,
// and the end of the stream.
class LineClient {
 public:
  static constexpr std::size_t kLongestLine = 1000;

  void receive(TcpStream& stream, std::string_view bytes, const Service& service) {
    if (asked_) {
      return;
    }
    const std::size_t end = bytes.find('\n');
    line_.append(bytes.substr(0, end));
    if (line_.size() > kLongestLine) {
      asked_ = true;
      answer(stream, "ERROR the line is too long");
    } else if (end != std::string_view::npos) {
      asked_ = true;
      line_.resize(line_.size() - (line_.ends_with('\r') ? 1 : 0));
      service(line_, [kept = stream.shared_from_this()](const Outcome<std::string>& outcome) {
        answer(*kept, outcome ? "OK " + *outcome : "ERROR " + message_of(outcome.error()));
      });
    }
  }

  void receive_end(TcpStream& stream) const {
    if (!asked_) {
      answer(stream, "ERROR the line has no newline");
    }
  }

 private:
  static void answer(TcpStream& stream, const std::string& text) {
    stream.write(text + "\n");
    stream.end();
  }

  std::string line_;
  bool asked_ = false;
};

// Runs `loop` as a server of `service`.
inline void serve_lines(EventLoop& loop, std::uint16_t port, const Service& service) {
  serve_tcp(loop, listen_on_loopback(port), [&](Fd socket) {
    const auto client = std::make_shared<LineClient>();
    const auto on_data = [client, &service](TcpStream& stream, std::string_view bytes) {
      client->receive(stream, bytes, service);
    };
    const auto on_end = [client](TcpStream& stream) { client->receive_end(stream); };
    TcpStream::open(loop, std::move(socket), {.on_data = on_data, .on_end = on_end});
  });
  loop.run();
}

}  // namespace course
