#include "turn.h"

namespace course {

// Flushing first makes all the room there can be, so a receive() of 0 really is the end of a turn.
Turn take_turn(Connection& connection, std::size_t budget) {
  connection.flush();
  std::size_t received = 0;
  while (received < budget) {
    const std::size_t got = connection.receive();
    if (got == 0) {
      break;
    }
    received += got;
    connection.flush();
  }
  if (connection.finished()) {
    return Turn::kFinished;
  }
  return received < budget ? Turn::kBlocked : Turn::kUnfinished;
}

}  // namespace course
