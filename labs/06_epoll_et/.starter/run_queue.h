#pragma once

#include <unordered_set>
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
  // The private part is yours to change.
  std::vector<int> order_;
  std::unordered_set<int> queued_;  // the same descriptors as order_
};

}  // namespace course
