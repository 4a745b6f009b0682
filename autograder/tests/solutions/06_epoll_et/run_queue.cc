#include "run_queue.h"

#include <cstddef>
#include <utility>

namespace course {

void RunQueue::push(int fd) {
  if (next(fd) != kAbsent) {
    return;
  }
  next(fd) = kEnd;
  (empty() ? first_ : next(last_)) = fd;
  last_ = fd;
}

std::vector<int> RunQueue::take_all() {
  std::vector<int> taken;
  while (!empty()) {
    taken.push_back(first_);
    first_ = std::exchange(next(first_), kAbsent);
  }
  return taken;
}

bool RunQueue::empty() const { return first_ == kEnd; }

int& RunQueue::next(int fd) {
  const auto index = static_cast<std::size_t>(fd);
  if (index >= next_.size()) {
    next_.resize(index + 1, kAbsent);
  }
  return next_[index];
}

}  // namespace course
