#include "run_queue.h"

#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

void RunQueue::push(int fd) {
  todo(2);
}

std::vector<int> RunQueue::take_all() {
  todo(2);
}

bool RunQueue::empty() const {
  todo(2);
}

}  // namespace course
