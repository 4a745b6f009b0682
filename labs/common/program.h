#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace course {

struct Options {
  std::uint16_t port = 0;           // --port N
  std::string model = "iterative";  // --model NAME
  std::uint16_t threads = 4;        // --threads N; only lab 11 looks at it
  std::uint16_t backend = 0;        // --backend PORT; only lab 12 looks at it
};

// The body of every server's main(): reads the command line and calls `serve`. Returns 2 for wrong
// usage, and 1 after printing an exception that `serve` let escape. If `models` are listed, --model
// must be one of them, and is by default the first.
int run_server(int argc, char** argv, void (*serve)(const Options&),
               std::initializer_list<std::string_view> models = {});

}  // namespace course
