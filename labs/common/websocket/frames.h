#pragma once

// The bytes of RFC 6455's frames. Nothing here keeps any state, or does any I/O.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace course {

enum class Opcode : std::uint8_t {
  kContinuation = 0,
  kText = 1,
  kBinary = 2,
  kClose = 8,
  kPing = 9,
  kPong = 10,
};

// Why a connection is being closed. A client may use other values too.
enum class CloseCode : std::uint16_t {
  kNormal = 1000,
  kGoingAway = 1001,
  kProtocolError = 1002,
  kNotUtf8 = 1007,
  kTooBig = 1009,
};

// What comes before the payload, in a frame from a client.
struct FrameHeader {
  // False if it breaks a rule by itself: it has no mask, a reserved bit or an unknown opcode, or is
  // a control frame that is fragmented or longer than 125 bytes.
  bool legal;
  bool final;  // the last fragment of its message, or the only one
  Opcode opcode;
  std::size_t size;    // of this header: 2 to 14 bytes
  std::size_t length;  // of the payload, as the client claims it: under 2^63 if `legal`
  std::array<char, 4> mask;

  [[nodiscard]] bool is_control() const { return opcode >= Opcode::kClose; }
};

// The header that `bytes` begin with, or nothing if they do not yet hold all of it.
std::optional<FrameHeader> parse_header(std::string_view bytes);

// A frame's whole payload, as it was before the client masked it.
std::string unmask(const FrameHeader& header, std::string_view payload);

// Whole frames, as a server sends them. They have no mask, so the same bytes suit every client.
std::string encode_frame(Opcode opcode, std::string_view payload);
std::string encode_close(CloseCode code);

// The code with which to answer a Close frame that has this payload: its own, if it is in order.
CloseCode answer_to_close(std::string_view payload);

bool is_utf8(std::string_view text);

}  // namespace course
