// Puts eight timers with one deadline into a std::priority_queue, which is a plain heap, and takes
// them out again. Then repeats that with a heap that also compares the order of arming.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <queue>
#include <vector>

struct Timer {
  int deadline;
  int number;  // in the order of arming
};

void fire_eight(const char* title, auto later) {
  std::priority_queue<Timer, std::vector<Timer>, decltype(later)> heap(later);
  for (int number = 1; number <= 8; ++number) {
    heap.push({.deadline = 100, .number = number});
  }
  std::vector<int> fired;
  std::printf("%s\n ", title);
  for (; !heap.empty(); heap.pop()) {
    fired.push_back(heap.top().number);
    std::printf(" %d", fired.back());
  }
  const bool forward = std::ranges::is_sorted(fired);
  const bool backward = std::ranges::is_sorted(fired, std::greater{});
  std::printf("  (%s)\n", forward ? "as armed" : backward ? "reversed" : "mixed up");
}

int main() {
  fire_eight("Comparing only deadlines:", [](Timer x, Timer y) { return x.deadline > y.deadline; });
  fire_eight("Comparing deadlines, and then numbers:", [](Timer x, Timer y) {
    return std::pair(x.deadline, x.number) > std::pair(y.deadline, y.number);
  });
}
