#include "poll_set.h"

#include <cerrno>

#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

void PollSet::add(int fd, short events) {
  todo(1);
}

void PollSet::modify(int fd, short events) {
  todo(1);
}

void PollSet::remove(int fd) {
  todo(1);
}

std::vector<PollSet::Ready> PollSet::wait(int timeout_ms) {
  todo(2);
}

}  // namespace course
