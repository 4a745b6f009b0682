// Measures your RunQueue for the grader.
//
//   counter cost COUNT LIMIT   the work for one push, behind COUNT descriptors

#include <cstddef>

#include "labs/common/runtime/counting.h"
#include "run_queue.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

void count_costs(std::size_t count, long limit) {
  const int queued = static_cast<int>(count);
  RunQueue queue;
  for (int fd = 0; fd < queued; ++fd) {
    queue.push(fd);
  }
  Counter counter(receipt, limit);
  counter.report_rounds(count, [&](int round) {
    for (const int fd : {queued + round, 0, queued - 1}) {
      counter.measure("push", [&] { queue.push(fd); });
    }
  });
  finish(receipt, queue.take_all().size() == count + Counter::kRounds);
}

}  // namespace course

int main(int argc, char** argv) { return course::run_counter(argc, argv, course::count_costs); }
