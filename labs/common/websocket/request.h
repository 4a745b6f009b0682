#pragma once

// The HTTP that comes before a WebSocket. Nothing here keeps any state, or does any I/O.

#include <expected>
#include <string>
#include <string_view>

namespace course {

// A request's head ends with this: an empty line.
constexpr std::string_view kEndOfHead = "\r\n\r\n";

// A GET.
struct Request {
  std::string path;  // without any http://host or ?query
  std::string key;   // empty unless it asks for a WebSocket
};

// `head` is whole, with its kEndOfHead. The error is the status with which to refuse it.
//
// A WebSocket is refused with 403 if its Origin is not this server: that is, "http://" and the host
// that it asks for. A client that sends no Origin is not a browser's page, and is served.
std::expected<Request, int> parse_request(std::string_view head);

// The response that agrees to a WebSocket: status 101.
std::string upgrade_response(std::string_view key);

// Any other response. It tells the client that the connection will close.
std::string http_response(int status, std::string_view html = "");

// The NAME of "/topic/NAME", or else "". A NAME is up to 100 letters, digits, '_', '-' and '.', and
// does not begin with '.', so it is safe as the name of a file.
std::string topic_in(std::string_view path);

}  // namespace course
