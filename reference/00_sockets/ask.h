#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "labs/common/fd.h"

namespace course {

// How a conversation with a server ended.
enum class Ending : std::uint8_t {
  kClean,    // The server finished sending, so the reply is complete.
  kReset,    // The server reset the connection, so part of the reply may be missing.
  kRefused,  // Nothing listens on that port, so there never was a connection.
};

struct Reply {
  std::string bytes;  // all that arrived, in order; a byte may have any value, including '\0'
  Ending ending = Ending::kClean;
};

// Returns a blocking TCP socket that is connected to `port` at `host`. `host` is always a valid
// IPv4 address, such as "127.0.0.1". Returns an empty Fd if the connection is refused. Throws
// std::system_error if it fails for any other reason. A failure leaves no descriptor open.
Fd open_connection(const std::string& host, std::uint16_t port);

// Sends every byte of `request`, which may be empty, and then half-closes the socket. Returns true
// if that worked, and false if the connection turns out to have been reset. It never raises
// SIGPIPE. It does not close the socket.
bool send_request(int socket, std::string_view request);

// Reads until the end of the stream (kClean) or a reset (kReset), however long that takes. In both
// cases it returns all the bytes that arrived before. It does not close the socket.
Reply read_reply(int socket);

// One whole conversation: connects, sends the request, reads the reply, and closes the socket,
// exactly once. If the connection is refused, the ending is kRefused and there are no bytes. If it
// is reset while the request is being sent, the ending is kReset, and the reply need not be read.
// An exception from open_connection() is passed on to the caller.
Reply ask(const std::string& host, std::uint16_t port, std::string_view request);

}  // namespace course
