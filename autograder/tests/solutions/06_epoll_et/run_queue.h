#pragma once

#include <vector>

namespace course {

// The descriptors that are owed a turn, in order of arrival, each at most once. It is the ready
// list that level-triggered epoll kept for you.
class RunQueue {
 public:
  // Adds `fd` at the back, in constant time. If it is already queued it keeps its place.
  void push(int fd);

  // Empties the queue and returns what it held. What is pushed after that waits for the next call.
  std::vector<int> take_all();

  [[nodiscard]] bool empty() const;

 private:
  static constexpr int kAbsent = -2;
  static constexpr int kEnd = -1;

  int& next(int fd);

  // A linked list, threaded through a table that is indexed by descriptor.
  std::vector<int> next_;
  int first_ = kEnd;
  int last_ = kEnd;
};

}  // namespace course
