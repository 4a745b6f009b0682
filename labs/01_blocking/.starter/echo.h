#pragma once

#include <string_view>

namespace course {

// Sends all of `bytes` on a blocking socket, however many calls that takes. Returns true once they
// are all sent, or false if the peer (the program at the other end) has gone. It never raises
// SIGPIPE. If a signal interrupts it, it continues.
bool send_all(int socket, std::string_view bytes);

// Sends back everything that arrives on a blocking socket. Returns when the peer has finished
// sending, or has gone. It does not close the socket. If a signal interrupts it, it continues.
void echo_until_closed(int socket);

}  // namespace course
