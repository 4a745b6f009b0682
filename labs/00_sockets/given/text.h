#pragma once

// Between bytes and the text that a person types or reads.

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace course::text {

// Empty unless all of `word` is a number that fits in the type.
template <typename Number>
std::optional<Number> number(std::string_view word, int base = 10) {
  Number value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  return error == std::errc{} && end == word.end() ? std::optional(value) : std::nullopt;
}

// Two hexadecimal digits for each byte.
inline std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : bytes) {
    digits += kDigits[byte / 16];
    digits += kDigits[byte % 16];
  }
  return digits;
}

// In what is typed, \n is a newline, \x00 is the byte with that value, and \\ is a backslash.
inline std::string unescape(std::string_view typed) {
  std::string bytes;
  while (!typed.empty()) {
    const bool is_hex = typed.starts_with("\\x") && typed.size() >= 4;
    if (const auto byte = is_hex ? number<unsigned char>(typed.substr(2, 2), 16) : std::nullopt) {
      bytes += static_cast<char>(*byte);
      typed.remove_prefix(4);
    } else {
      bytes += typed.starts_with("\\n") ? '\n' : typed.front();
      typed.remove_prefix(typed.starts_with("\\n") || typed.starts_with("\\\\") ? 2 : 1);
    }
  }
  return bytes;
}

// The first bytes, between quotes and with the same escapes.
inline std::string quote(std::string_view bytes) {
  constexpr std::size_t kMaxShown = 40;
  std::string shown;
  for (const char byte : bytes.substr(0, kMaxShown)) {
    if (byte == '\n' || byte == '\\') {
      shown += byte == '\n' ? "\\n" : "\\\\";
    } else if (byte >= ' ' && byte <= '~') {
      shown += byte;
    } else {
      shown += "\\x" + hex({&byte, 1});
    }
  }
  return '"' + shown + (bytes.size() > kMaxShown ? "\"..." : "\"");
}

}  // namespace course::text
