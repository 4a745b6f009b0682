#pragma once

#include <cstdint>
#include <string>

#include "labs/common/windows/handles.h"

namespace course {

struct Options {
  std::uint16_t port = 0;  // --port N
  std::string guests;      // --guests FILE; empty if every client is welcome
  std::string test;        // --test NAME; only for the lab's given/driver.cc
};

// The body of main(): starts Winsock, reads the command line and calls `serve`. Returns 2 for wrong
// usage, and 1 after printing an exception that `serve` let escape.
int run_server(int argc, char** argv, void (*serve)(const Options&));

// Returns a socket that listens on 127.0.0.1, and that allows overlapped operations. Port 0 means
// any free port. It prints the line `listening on 127.0.0.1:PORT`.
Socket listen_on_loopback(std::uint16_t port);

}  // namespace course
