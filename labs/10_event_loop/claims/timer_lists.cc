// Fires the same three timers from one heap, and then from one list for each delay, as Node does.
#include <cstdio>
#include <deque>
#include <map>
#include <queue>
#include <vector>

struct Timer {
  int id;
  int set_at;
  int delay;

  [[nodiscard]] int deadline() const { return set_at + delay; }
};

constexpr int kNow = 32;  // The main script has been busy for 12 ms, and then for 20.

void fire(const Timer& timer) { std::printf("  %d, due at %d ms\n", timer.id, timer.deadline()); }

void from_one_heap(const std::vector<Timer>& timers) {
  const auto later = [](const Timer& a, const Timer& b) { return a.deadline() > b.deadline(); };
  std::priority_queue heap(later, timers);
  for (; !heap.empty() && heap.top().deadline() <= kNow; heap.pop()) {
    fire(heap.top());
  }
}

void from_lists(const std::vector<Timer>& timers) {
  using List = std::deque<Timer>;
  std::map<int, List> by_delay;
  for (const Timer& timer : timers) {
    by_delay[timer.delay].push_back(timer);
  }
  const auto later = [](List* a, List* b) { return a->front().deadline() > b->front().deadline(); };
  std::priority_queue heap(later, std::vector<List*>());
  for (auto& [delay, list] : by_delay) {
    heap.push(&list);
  }
  while (!heap.empty()) {
    List& list = *heap.top();
    heap.pop();
    for (; !list.empty() && list.front().deadline() <= kNow; list.pop_front()) {
      fire(list.front());
    }
  }
}

int main() {
  const std::vector<Timer> timers = {{.id = 1, .set_at = 0, .delay = 10},
                                     {.id = 2, .set_at = 0, .delay = 15},
                                     {.id = 3, .set_at = 12, .delay = 10}};
  std::puts("a heap of timers fires:");
  from_one_heap(timers);
  std::puts("a heap of lists, one for each delay, fires:");
  from_lists(timers);
}
