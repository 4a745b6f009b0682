#include "labs/common/http/names.h"

#include <fcntl.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "labs/common/eintr.h"
#include "labs/common/fd.h"

namespace course {
namespace {

std::vector<Address> ask_the_library(const std::string& host, std::uint16_t port, int flags) {
  addrinfo wanted{};
  wanted.ai_flags = flags | AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* list = nullptr;
  std::vector<Address> found;
  int error = 0;
  do {
    error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &list);
  } while (error == EAI_SYSTEM && errno == EINTR);
  if (error == 0) {
    for (const addrinfo* each = list; each != nullptr; each = each->ai_next) {
      Address& address = found.emplace_back();
      address.size = each->ai_addrlen;
      std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
    }
    ::freeaddrinfo(list);
  }
  return found;
}

// Nothing, if there is no such file. std::ifstream would give up if a signal ended its open().
std::string contents_of(const std::string& path) {
  const Fd file(eintr::retry([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC); }));
  std::string text;
  std::array<char, 4096> chunk;
  const auto read_chunk = [&] { return ::read(file.get(), chunk.data(), chunk.size()); };
  for (ssize_t got = 0; file && (got = eintr::retry(read_chunk)) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return text;
}

}  // namespace

std::string look_up(const std::string& host) {
  std::string text;
  if (host.ends_with(".localhost")) {
    text = "127.0.0.1 ::1";
  } else if (host.ends_with(".test")) {
    text = contents_of(host);
  } else {
    for (const Address& address : ask_the_library(host, 0, 0)) {
      std::array<char, NI_MAXHOST> digits{};
      ::getnameinfo(address.get(), address.size, digits.data(), digits.size(), nullptr, 0,
                    NI_NUMERICHOST);
      text.append(text.empty() ? "" : " ").append(digits.data());
    }
  }
  if (text.empty()) {
    throw std::runtime_error("no address is known for " + host);
  }
  return text;
}

std::vector<Address> addresses_in(const std::string& text, std::uint16_t port) {
  std::vector<Address> all;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    for (const Address& address : ask_the_library(word, port, AI_NUMERICHOST)) {
      all.push_back(address);
    }
  }
  return all;
}

}  // namespace course
