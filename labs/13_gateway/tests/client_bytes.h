#pragma once

// What a client sends. It shares no code with what is tested.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace course::testing {

// A frame's first byte. kMore clears the "final" bit: `kText & kMore`.
constexpr unsigned kRest = 0x80, kText = 0x81, kBinary = 0x82, kClose = 0x88, kPing = 0x89,
                   kPong = 0x8a, kMore = 0x7f;

constexpr std::string_view kKey = "dGhlIHNhbXBsZSBub25jZQ==";  // RFC 6455's example

inline std::string get(const std::string& path, const std::string& fields = "") {
  return "GET " + path + " HTTP/1.1\r\nHost: test\r\n" + fields + "\r\n";
}

inline std::string upgrade(const std::string& path, const std::string& version = "13") {
  return get(path, "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: " +
                       std::string(kKey) + "\r\nSec-WebSocket-Version: " + version + "\r\n");
}

inline std::string big_endian(std::uint64_t value, unsigned bytes) {
  std::string text;
  while (bytes-- > 0) {
    text += static_cast<char>(value >> (8 * bytes));
  }
  return text;
}

// Its mask is "MASK".
inline std::string header(unsigned first, std::uint64_t length) {
  const std::string size = length < 126     ? big_endian(0x80 | length, 1)
                           : length < 65536 ? "\xfe" + big_endian(length, 2)
                                            : "\xff" + big_endian(length, 8);
  return big_endian(first, 1) + size + "MASK";
}

inline std::string frame(unsigned first, std::string payload = "") {
  char* const bytes = payload.data();
  for (std::size_t i = 0, size = payload.size(); i < size; ++i) {
    bytes[i] = static_cast<char>(bytes[i] ^ "MASK"[i % 4]);
  }
  return header(first, payload.size()) + payload;
}

// With a mask of zeros, which is as legal, and is quick to apply.
inline std::string long_frame(unsigned first, std::string_view payload) {
  std::string bytes = header(first, payload.size());
  return bytes.replace(bytes.size() - 4, 4, 4, '\0').append(payload);
}

}  // namespace course::testing
