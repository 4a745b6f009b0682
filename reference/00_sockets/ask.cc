// A TCP client that sends one request and reads one reply. ask.h says what each function must do.

#include "ask.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>

#include "labs/common/error.h"

namespace course {

Fd open_connection(const std::string& host, std::uint16_t port) {
  // SOLUTION task 1
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  ::inet_pton(AF_INET, host.c_str(), &address.sin_addr);

  // The Fd owns the socket from the start, so it is closed on both of the paths that fail.
  Fd connection(check("socket", ::socket(AF_INET, SOCK_STREAM, 0)));
  const auto* server = reinterpret_cast<const sockaddr*>(&address);
  if (::connect(connection.get(), server, sizeof address) == 0) {
    return connection;
  }
  if (errno == ECONNREFUSED) {
    return {};
  }
  throw_errno("connect");
  // END SOLUTION
}

bool send_request(int socket, std::string_view request) {
  // SOLUTION task 2
  while (!request.empty()) {
    const ssize_t taken = ::send(socket, request.data(), request.size(), MSG_NOSIGNAL);
    if (taken < 0) {
      return false;
    }
    request.remove_prefix(static_cast<std::size_t>(taken));
  }
  // This fails too if a reset has arrived since the last send().
  return ::shutdown(socket, SHUT_WR) == 0;
  // END SOLUTION
}

Reply read_reply(int socket) {
  // SOLUTION task 3
  Reply reply;
  std::array<char, 4096> piece;
  for (;;) {
    const ssize_t count = ::recv(socket, piece.data(), piece.size(), 0);
    if (count <= 0) {
      reply.ending = count == 0 ? Ending::kClean : Ending::kReset;
      return reply;
    }
    // A piece that does not fill the array is not the end: more may be on its way.
    reply.bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
  // END SOLUTION
}

Reply ask(const std::string& host, std::uint16_t port, std::string_view request) {
  // SOLUTION task 4
  const Fd connection = open_connection(host, port);
  if (!connection) {
    return {.bytes = "", .ending = Ending::kRefused};
  }
  // The kernel reports a reset once. After send() has reported it, recv() would return 0.
  if (!send_request(connection.get(), request)) {
    return {.bytes = "", .ending = Ending::kReset};
  }
  return read_reply(connection.get());
  // END SOLUTION
}

}  // namespace course
