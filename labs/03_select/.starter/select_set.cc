#include "select_set.h"

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

bool SelectSet::fits(int fd) {
  todo(2);
}

void SelectSet::watch_read(int fd) {
  todo(2);
}

void SelectSet::watch_write(int fd) {
  todo(2);
}

void SelectSet::wait() {
  todo(2);
}

bool SelectSet::readable(int fd) const {
  todo(2);
}

bool SelectSet::writable(int fd) const {
  todo(2);
}

}  // namespace course
