#include "labs/common/windows/program.h"

#include <charconv>
#include <cstdio>
#include <exception>
#include <span>
#include <string_view>

#include "labs/common/windows/error.h"

namespace course {
namespace {

bool parse_option(std::string_view name, std::string_view value, Options& options) {
  if (name == "--guests" || name == "--test") {
    (name == "--guests" ? options.guests : options.test) = value;
    return true;
  }
  const char* const end = value.data() + value.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the end too
  const auto parsed = std::from_chars(value.data(), end, options.port);
  return name == "--port" && parsed.ec == std::errc{} && parsed.ptr == end;
}

void check(const char* call, bool succeeded) {
  if (!succeeded) {
    throw_error(call, ::WSAGetLastError());
  }
}

}  // namespace

int run_server(int argc, char** argv, void (*serve)(const Options&)) {
  Options options;
  std::span arguments(argv + 1, argv + argc);
  while (arguments.size() >= 2 && parse_option(arguments[0], arguments[1], options)) {
    arguments = arguments.subspan(2);
  }
  if (!arguments.empty()) {
    std::fputs("usage: server [--port 0..65535] [--guests FILE]\n", stderr);
    return 2;
  }
  try {
    WSADATA about;
    if (const int error = ::WSAStartup(MAKEWORD(2, 2), &about)) {
      throw_error("WSAStartup", error);
    }
    serve(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "server: %s\n", error.what());
    return 1;
  }
}

Socket listen_on_loopback(std::uint16_t port) {
  Socket listener(::WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, nullptr, 0, WSA_FLAG_OVERLAPPED));
  check("WSASocketW", static_cast<bool>(listener));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = ::htons(port);
  address.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  int size = sizeof address;
  check("bind", ::bind(listener.get(), generic, size) == 0);
  check("listen", ::listen(listener.get(), SOMAXCONN) == 0);
  check("getsockname", ::getsockname(listener.get(), generic, &size) == 0);
  std::printf("listening on 127.0.0.1:%u\n", ::ntohs(address.sin_port));
  std::fflush(stdout);
  return listener;
}

}  // namespace course
