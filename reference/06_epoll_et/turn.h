#pragma once

#include <cstddef>
#include <cstdint>

#include "connection.h"

namespace course {

// Why a connection's turn ended.
enum class Turn : std::uint8_t {
  kBlocked,     // Nothing more can be done until the kernel reports a new edge.
  kUnfinished,  // The budget ran out. There may be more to do, and epoll will not report it.
  kFinished,    // The connection has finished. Drop it.
};

// Calls receive() and flush() repeatedly, until the connection is blocked or finished, or until at
// least `budget` bytes have been received. The last receive() may take the total past the budget.
Turn take_turn(Connection& connection, std::size_t budget);

}  // namespace course
