#pragma once

// The fixed bytes that ws_load sends and expects.

#include <cstddef>
#include <string_view>

namespace bench {

// The key and its answer are RFC 6455's example.
constexpr std::string_view kFields =
    " HTTP/1.1\r\nHost: bench\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";
constexpr std::string_view kAccepted =
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n";

// Every message is a text of this many letters, after one of these two headers.
constexpr std::size_t kLetters = 64;
constexpr std::string_view kMask = "MASK";
constexpr std::string_view kClientHeader = "\x81\xc0MASK";
constexpr std::string_view kServerHeader = "\x81\x40";

}  // namespace bench
