#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "labs/common/fd.h"

namespace course {

enum class Ending : std::uint8_t { kClean, kReset, kRefused };

struct Reply {
  std::string bytes;
  Ending ending = Ending::kClean;
};

Fd open_connection(const std::string& host, std::uint16_t port);
bool send_request(int socket, std::string_view request);
Reply read_reply(int socket);
Reply ask(const std::string& host, std::uint16_t port, std::string_view request);

}  // namespace course
