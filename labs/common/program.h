#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace course {

struct Options {
  std::uint16_t port = 0;           // --port N
  std::string model = "iterative";  // --model NAME
  std::uint16_t threads = 4;        // --threads N; labs 11 and 13
  std::uint16_t backend = 0;        // --backend PORT; lab 12

  // Lab 13: --site FOLDER, --handshake-ms N, --closing-ms N and --heartbeat-ms N.
  std::string site{};  // NOLINT(*-redundant-member-init): so that an initializer may leave it out
  std::uint32_t handshake_ms = 10'000;
  std::uint32_t closing_ms = 2000;
  std::uint32_t heartbeat_ms = 55'000;  // Proxies commonly drop a connection after a silent minute.
};

// The body of every server's main(): reads the command line and calls `serve`. Returns 2 for wrong
// usage, and 1 after printing an exception that `serve` let escape. If `models` are listed, --model
// must be one of them, and is by default the first.
int run_server(int argc, char** argv, void (*serve)(const Options&),
               std::initializer_list<std::string_view> models = {});

}  // namespace course
