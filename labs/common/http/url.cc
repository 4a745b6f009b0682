#include "labs/common/http/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstddef>
#include <system_error>

namespace course {
namespace {

std::string in_brackets_if_ipv6(const std::string& host) {
  return host.contains(':') ? "[" + host + "]" : host;
}

}  // namespace

std::string Url::authority() const {
  return in_brackets_if_ipv6(host) + ":" + std::to_string(port);
}

std::string Url::request() const {
  // As browsers do, it leaves out the default port. Some servers know their name only without it.
  const std::string name = port == kDefaultPort ? in_brackets_if_ipv6(host) : authority();
  return "GET " + target + " HTTP/1.1\r\nHost: " + name + "\r\n\r\n";
}

std::optional<Url> parse_url(std::string_view text) {
  constexpr std::string_view kScheme = "http://";
  const auto is_visible = [](unsigned char each) { return std::isgraph(each) != 0; };
  if (!text.starts_with(kScheme) || text.size() > 8000 || !std::ranges::all_of(text, is_visible)) {
    return std::nullopt;
  }
  text = text.substr(0, text.find('#')).substr(kScheme.size());
  std::string_view host = text.substr(0, text.find_first_of("/?"));
  const std::string_view target = text.substr(host.size());
  Url url;
  url.target = target.starts_with('/') ? std::string(target) : "/" + std::string(target);

  if (const std::size_t colon = host.rfind(':'); colon < host.size() && !host.ends_with(']')) {
    const auto [end, error] = std::from_chars(host.begin() + colon + 1, host.end(), url.port);
    if (error != std::errc{} || end != host.end() || url.port == 0) {
      return std::nullopt;
    }
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string_view marks = bracketed ? ":." : "-._";
  for (const unsigned char each : bracketed ? host.substr(1, host.size() - 2) : host) {
    if (std::isalnum(each) == 0 && !marks.contains(static_cast<char>(each))) {
      return std::nullopt;
    }
    url.host += static_cast<char>(std::tolower(each));
  }
  return url.host.empty() ? std::nullopt : std::optional(url);
}

}  // namespace course
