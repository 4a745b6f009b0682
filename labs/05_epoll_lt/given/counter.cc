// Measures your EpollSet for the grader.
//
//   counter cost COUNT LIMIT   the work for one wait, among COUNT descriptors

#include <sys/epoll.h>

#include <cstddef>
#include <vector>

#include "epoll_set.h"
#include "labs/common/fd.h"
#include "labs/common/runtime/counting.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

void count_costs(std::size_t count, long limit) {
  const std::vector<Fd> descriptors = quiet_descriptors(count);
  EpollSet set;
  for (const Fd& each : descriptors) {
    set.add(each.get(), EPOLLIN);
  }
  Counter counter(receipt, limit);
  std::size_t reported = 0;
  // Both ends are ready, since a search finds one of them early.
  set.modify(descriptors.front().get(), EPOLLOUT);
  set.modify(descriptors.back().get(), EPOLLOUT);
  counter.report_rounds(count, [&](int) {
    set.modify(descriptors[count / 2].get(), EPOLLIN);
    counter.measure("wait", [&] { reported += set.wait(-1).size(); });
  });
  finish(receipt, reported >= Counter::kRounds);
}

}  // namespace course

int main(int argc, char** argv) { return course::run_counter(argc, argv, course::count_costs); }
