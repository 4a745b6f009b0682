#include "turn.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Turn take_turn(Connection& connection, std::size_t budget) {
  todo(1);
}

}  // namespace course
