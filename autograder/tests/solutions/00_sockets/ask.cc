// getaddrinfo() makes the address, sendmsg() sends, and read() fills the reply's own string.

#include "ask.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <system_error>

namespace course {

Fd open_connection(const std::string& host, std::uint16_t port) {
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument), host);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  const int fd = socket(found->ai_family, found->ai_socktype | SOCK_CLOEXEC, found->ai_protocol);
  if (fd != -1 && connect(fd, found->ai_addr, found->ai_addrlen) != -1) {
    return Fd(fd);
  }
  const std::error_code why(errno, std::system_category());
  if (fd != -1) {
    close(fd);
  }
  if (why != std::errc::connection_refused) {
    throw std::system_error(why, "cannot reach " + host);
  }
  return Fd(-1);
}

bool send_request(int socket, std::string_view request) {
  std::size_t done = 0;
  do {
    iovec rest{.iov_base = const_cast<char*>(request.data()) + done,
               .iov_len = request.size() - done};
    msghdr message{};
    message.msg_iov = &rest;
    message.msg_iovlen = 1;
    if (const auto count = sendmsg(socket, &message, MSG_NOSIGNAL); count != -1) {
      done += count;
    } else if (errno != EINTR) {
      return false;
    }
  } while (done != request.size());
  return shutdown(socket, SHUT_WR) != -1;
}

Reply read_reply(int socket) {
  constexpr std::size_t kStep = 300;
  std::string all;
  ssize_t count = 0;
  do {
    const std::size_t had = all.size();
    all.resize(had + kStep);
    count = read(socket, &all[had], kStep);
    all.resize(count > 0 ? had + count : had);
  } while (count > 0 || (count == -1 && errno == EINTR));
  return Reply{.bytes = all, .ending = count == -1 ? Ending::kReset : Ending::kClean};
}

Reply ask(const std::string& host, std::uint16_t port, std::string_view request) {
  Reply reply{.bytes = {}, .ending = Ending::kRefused};
  if (Fd server = open_connection(host, port); server.get() != -1) {
    // It reads even after a reset, for whatever the server had sent by then.
    const bool sent = send_request(server.get(), request);
    reply = read_reply(server.get());
    if (!sent) {
      reply.ending = Ending::kReset;
    }
    server.close();
  }
  return reply;
}

}  // namespace course
