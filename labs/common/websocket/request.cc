#include "labs/common/websocket/request.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <cctype>
#include <cstddef>

namespace course {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kKeyLength = 24;  // 16 bytes, in base 64

const unsigned char* as_bytes(const char* text) {
  return reinterpret_cast<const unsigned char*>(text);
}

bool is_key(const std::string& key) {
  std::array<unsigned char, kKeyLength> decoded{};
  return key.size() == kKeyLength && key.ends_with("==") &&
         ::EVP_DecodeBlock(decoded.data(), as_bytes(key.c_str()), kKeyLength) > 0;
}

struct Target {
  std::string_view host;  // with its port, if it has one
  std::string_view path;
};

// A target is "/echo?x", or in full "http://host/echo?x". That host then overrides the Host field.
Target split_target(std::string_view target, std::string_view host) {
  target = target.substr(0, target.find('?'));
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (boost::beast::iequals(target.substr(0, scheme.size()), scheme)) {
      target.remove_prefix(scheme.size());
      const std::size_t slash = target.find('/');
      return {.host = target.substr(0, slash),
              .path = slash == std::string_view::npos ? "/" : target.substr(slash)};
    }
  }
  return {.host = host, .path = target};
}

// Whether a page from `origin` was served by `host`. Either may leave out the default port.
bool is_same_origin(std::string_view origin, std::string_view host) {
  const auto shortest = [](std::string_view text) {
    return std::string(text.substr(0, text.size() - (text.ends_with(":80") ? 3 : 0)));
  };
  return boost::beast::iequals(shortest(origin), "http://" + shortest(host));
}

}  // namespace

std::expected<Request, int> parse_request(std::string_view head) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(UINT32_MAX);  // The limit is the caller's.
  boost::system::error_code error;
  parser.put(boost::asio::buffer(head), error);
  if (error || !parser.is_header_done()) {
    return std::unexpected(400);
  }
  const auto& message = parser.get();
  if (message.method() != http::verb::get) {
    return std::unexpected(405);
  }
  if (message.version() >= 11 && message.count(http::field::host) != 1) {
    return std::unexpected(400);
  }
  const Target target = split_target(message.target(), message[http::field::host]);
  Request request{.path = std::string(target.path), .key = ""};
  if (boost::beast::websocket::is_upgrade(message)) {
    request.key = message[http::field::sec_websocket_key];
    if (!is_key(request.key)) {
      return std::unexpected(400);
    }
    if (message[http::field::sec_websocket_version] != "13") {
      return std::unexpected(426);
    }
    // A browser lets any page open a WebSocket to any server, and only says whose page it is.
    const std::size_t origins = message.count(http::field::origin);
    if (origins > 1 ||
        (origins == 1 && !is_same_origin(message[http::field::origin], target.host))) {
      return std::unexpected(403);
    }
  }
  return request;
}

// The hash keeps nothing secret. It shows that the server has understood, and is not some cache.
std::string upgrade_response(std::string_view key) {
  const std::string salted = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> hash{};
  ::SHA1(as_bytes(salted.c_str()), salted.size(), hash.data());
  std::array<unsigned char, 29> proof{};
  const int length = ::EVP_EncodeBlock(proof.data(), hash.data(), hash.size());
  return "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
         "Sec-WebSocket-Accept: " +
         std::string(proof.begin(), proof.begin() + length) + "\r\n\r\n";
}

std::string http_response(int status, std::string_view html) {
  std::string text = "HTTP/1.1 " + std::to_string(status) + " ";
  text += http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)));
  text += status == 405 ? "\r\nAllow: GET" : "";
  text += status == 426 ? "\r\nSec-WebSocket-Version: 13\r\nUpgrade: websocket" : "";
  text += status == 426 ? "\r\nConnection: Upgrade, close" : "\r\nConnection: close";
  text += "\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: ";
  text += std::to_string(html.size());
  text += kEndOfHead;
  text += html;
  return text;
}

std::string topic_in(std::string_view path) {
  constexpr std::string_view kPrefix = "/topic/";
  const std::string_view name = path.starts_with(kPrefix) ? path.substr(kPrefix.size()) : "";
  const bool plain = std::ranges::all_of(name, [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '_' || each == '-' || each == '.';
  });
  return std::string(plain && name.size() <= 100 && !name.starts_with('.') ? name : "");
}

}  // namespace course
