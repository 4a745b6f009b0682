#pragma once

#include <unordered_set>
#include <vector>

namespace course {

// The descriptors that need a turn, in the order in which they were pushed. Each is in the queue at
// most once. It does the job that the kernel's ready list did with level-triggered epoll.
class RunQueue {
 public:
  // Adds `fd` at the back, in constant time. If it is already queued it keeps its place.
  void push(int fd);

  // Empties the queue and returns what it held. A descriptor that is pushed afterwards is returned
  // by the next call.
  std::vector<int> take_all();

  [[nodiscard]] bool empty() const;

 private:
  // The private part is yours to change.
  std::vector<int> order_;
  std::unordered_set<int> queued_;  // the same descriptors as order_
};

}  // namespace course
