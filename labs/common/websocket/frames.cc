#include "labs/common/websocket/frames.h"

#include <boost/nowide/utf/utf.hpp>
#include <utility>

namespace course {
namespace {

//   byte 0: final, 3 reserved bits, opcode     then 0, 2 or 8 bytes of length
//   byte 1: masked, length or 126 or 127       then 4 bytes of mask, if masked
constexpr unsigned kTopBit = 0x80;
constexpr std::size_t kLongestShort = 125;
constexpr std::size_t kTwoBytesFollow = 126;
constexpr std::size_t kEightBytesFollow = 127;

std::size_t from_big_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const char byte : bytes) {
    value = value << 8U | static_cast<unsigned char>(byte);
  }
  return value;
}

void append_big_endian(std::string& to, std::size_t value, unsigned bytes) {
  while (bytes-- > 0) {
    to += static_cast<char>(value >> (8 * bytes));
  }
}

}  // namespace

std::optional<FrameHeader> parse_header(std::string_view bytes) {
  if (bytes.size() < 2) {
    return std::nullopt;
  }
  const unsigned first = static_cast<unsigned char>(bytes[0]);
  const unsigned second = static_cast<unsigned char>(bytes[1]);
  const bool masked = (second & kTopBit) != 0;
  const std::size_t brief = second & ~kTopBit;
  const std::size_t more = brief == kEightBytesFollow ? 8 : (brief == kTwoBytesFollow ? 2 : 0);
  FrameHeader header{};
  header.size = 2 + more + (masked ? header.mask.size() : 0);
  if (bytes.size() < header.size) {
    return std::nullopt;
  }
  header.final = (first & kTopBit) != 0;
  header.opcode = static_cast<Opcode>(first & 0x0fU);
  header.length = more > 0 ? from_big_endian(bytes.substr(2, more)) : brief;
  bytes.copy(header.mask.data(), masked ? header.mask.size() : 0, 2 + more);
  const bool fits = header.is_control() ? header.opcode <= Opcode::kPong && header.final &&
                                              header.length <= kLongestShort
                                        : header.opcode <= Opcode::kBinary;
  header.legal = fits && masked && (first & 0x70U) == 0 && header.length >> 63U == 0;
  return header;
}

std::string unmask(const FrameHeader& header, std::string_view payload) {
  std::string plain(payload);
  char* const bytes = plain.data();
  const char* const mask = header.mask.data();
  for (std::size_t i = 0, size = plain.size(); i < size; ++i) {
    bytes[i] = static_cast<char>(bytes[i] ^ mask[i % 4]);
  }
  return plain;
}

std::string encode_frame(Opcode opcode, std::string_view payload) {
  std::string frame;
  frame.reserve(10 + payload.size());
  frame += static_cast<char>(kTopBit | std::to_underlying(opcode));
  if (payload.size() <= kLongestShort) {
    frame += static_cast<char>(payload.size());
  } else {
    const bool is_long = payload.size() > UINT16_MAX;
    frame += static_cast<char>(is_long ? kEightBytesFollow : kTwoBytesFollow);
    append_big_endian(frame, payload.size(), is_long ? 8 : 2);
  }
  frame += payload;
  return frame;
}

std::string encode_close(CloseCode code) {
  std::string payload;
  append_big_endian(payload, std::to_underlying(code), 2);
  return encode_frame(Opcode::kClose, payload);
}

CloseCode answer_to_close(std::string_view payload) {
  if (payload.empty()) {
    return CloseCode::kNormal;
  }
  const std::size_t code = from_big_endian(payload.substr(0, 2));
  // 1004 to 1006 and 1015 are for an API to report, and may not be sent.
  const bool registered = code >= 1000 && code <= 1014 && (code < 1004 || code > 1006);
  if (!registered && (code < 3000 || code > 4999)) {
    return CloseCode::kProtocolError;
  }
  // NOLINTNEXTLINE(*EnumCastOutOfRange): the enum names only the codes that a server chooses
  return is_utf8(payload.substr(2)) ? static_cast<CloseCode>(code) : CloseCode::kNotUtf8;
}

bool is_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {  // NOLINT(*-stringview-data-usage)
    const utf::code_point found = utf::utf_traits<char>::decode(next, end);
    if (found == utf::illegal || found == utf::incomplete) {
      return false;
    }
  }
  return true;
}

}  // namespace course
