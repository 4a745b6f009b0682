#pragma once

#include <string_view>

namespace course {

// Sends all of `bytes` on a blocking socket, however many calls that takes. Returns false if the
// peer has gone. It never raises SIGPIPE, and a signal does not make it give up.
bool send_all(int socket, std::string_view bytes);

// Sends back everything that arrives on a blocking socket. Returns when the peer has finished
// sending, or has gone. It does not close the socket, and a signal does not make it give up.
void echo_until_closed(int socket);

}  // namespace course
