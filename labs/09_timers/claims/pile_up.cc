// Runs a heap in which a cancelled timer stays until its deadline. To be quick, it uses a fake
// clock, and a hundredth of the question's load: 10 connections, and 500 requests a second.
#include <cstdio>
#include <functional>
#include <queue>
#include <vector>

int main() {
  std::priority_queue<int, std::vector<int>, std::greater<>> deadlines;  // in ms
  std::puts("10 connections, 500 requests a second, 60-second timers:");

  for (int now = 2; now <= 120'000; now += 2) {
    // A request arms a new timer. Marking the old one does not change the heap.
    deadlines.push(now + 60'000);
    while (deadlines.top() <= now) {
      deadlines.pop();
    }
    if (now % 30'000 == 0) {
      std::printf("  after %3d s the heap holds %zu entries\n", now / 1000, deadlines.size());
    }
  }
}
