#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace course {

// Reads one HTTP/1.1 response to a GET, in pieces of any size. The next response needs a new one.
// It passes over 1xx responses, and calls a head or a chunk's heading of over 64 KiB malformed.
class ResponseParser {
 public:
  enum class State : std::uint8_t {
    kUnfinished,
    kKeepAlive,  // It is whole, and the connection may carry another request.
    kLast,       // It is whole, and the connection must be closed.
    kMalformed,
  };

  // What one call found, in this order. Once `state` is not kUnfinished, make no more calls.
  struct Progress {
    std::optional<int> status;  // once only, when the head is whole
    std::string body;           // more of it, without the chunked encoding
    State state = State::kUnfinished;
  };

  ResponseParser();
  ResponseParser(ResponseParser&& other) noexcept;
  ResponseParser& operator=(ResponseParser&& other) noexcept;
  ~ResponseParser();

  Progress feed(std::string_view bytes);

  // Whether it has been fed any byte.
  [[nodiscard]] bool has_begun() const;

  // Whether the response would be whole if the stream ended now. That is so only of one whose head
  // has come, with neither a length nor chunks.
  [[nodiscard]] bool ends_with_the_stream() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace course
