#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

namespace course {

// A host's numeric addresses, best first, such as "::1 127.0.0.1". It blocks, perhaps for seconds,
// and throws if the name is unknown. Any thread may call it.
//
// NAME.localhost is this machine, as in a browser. The addresses of NAME.test are in the file of
// that name in the current folder. Every other name goes to getaddrinfo().
std::string look_up(const std::string& host);

// The arguments for socket() and connect().
struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;

  [[nodiscard]] int family() const { return storage.ss_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

// Reads what look_up() returned. It does not block.
std::vector<Address> addresses_in(const std::string& text, std::uint16_t port);

}  // namespace course
