#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace course {

struct Url {
  static constexpr std::uint16_t kDefaultPort = 80;

  std::string host;  // in lower case, and without an IPv6 address's brackets
  std::uint16_t port = kDefaultPort;
  std::string target;  // the path and the query

  // "host:port". URLs with the same authority may share connections, and no others may.
  [[nodiscard]] std::string authority() const;

  // The bytes of an HTTP/1.1 GET for it.
  [[nodiscard]] std::string request() const;
};

// Takes "http://HOST[:PORT][/PATH][?QUERY][#FRAGMENT]": at most 8,000 bytes of printable ASCII.
std::optional<Url> parse_url(std::string_view text);

}  // namespace course
