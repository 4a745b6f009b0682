#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "labs/common/fd.h"

namespace course::testing {

// Two connected sockets. They are Unix sockets, so what one end writes is at the other end when the
// call returns, and no test has to wait.
struct SocketPair {
  Fd server;  // for the code under test; its send buffer is small
  Fd client;  // for the test
};
SocketPair blocking_pair();
SocketPair nonblocking_pair();

// `size` bytes of every value, NUL included, in no repeating order.
std::string pattern(std::size_t size);

// These never block. They move what they can, and return how much that was.
std::size_t put(const Fd& socket, std::string_view bytes);
std::string take(const Fd& socket);
std::string take(const Fd& socket, std::size_t most);

// How many bytes a read could get now.
std::size_t unread(int fd);

// Whether the kernel has any of these poll() flags to report now.
bool shows(int fd, int flags);

void set_send_buffer(int fd, int bytes);

// Writes until the socket is no longer writable.
void fill(const Fd& socket);

// Whether the other end has closed, with nothing left to read.
bool at_end(const Fd& socket);

// The port of this end of an IPv4 socket, and of the other. Each gives -1 if there is none.
int own_port(int fd);
int peer_port(int fd);

// How many connections are ready to be accepted.
unsigned clients_waiting(int listener);

// Connects to a listening socket, and returns once the connection is ready to be accepted.
Fd connect_to(int listener);

}  // namespace course::testing
