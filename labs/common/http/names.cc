#include "labs/common/http/names.h"

#include <netdb.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace course {
namespace {

std::vector<Address> ask_the_library(const std::string& host, std::uint16_t port, int flags) {
  addrinfo wanted{};
  wanted.ai_flags = flags | AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* list = nullptr;
  std::vector<Address> found;
  if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &list) == 0) {
    for (const addrinfo* each = list; each != nullptr; each = each->ai_next) {
      Address& address = found.emplace_back();
      address.size = each->ai_addrlen;
      std::memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
    }
    ::freeaddrinfo(list);
  }
  return found;
}

}  // namespace

std::string look_up(const std::string& host) {
  std::string text;
  if (host.ends_with(".localhost")) {
    text = "127.0.0.1 ::1";
  } else if (host.ends_with(".test")) {
    std::ifstream file(host);
    text.assign(std::istreambuf_iterator<char>(file), {});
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
