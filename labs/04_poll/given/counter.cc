// Measures your PollSet for the grader.
//
//   counter cost COUNT LIMIT   the work for each change, among COUNT descriptors

#include <poll.h>

#include <cstddef>
#include <vector>

#include "labs/common/fd.h"
#include "labs/common/runtime/counting.h"
#include "poll_set.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

void count_costs(std::size_t count, long limit) {
  const std::vector<Fd> descriptors = quiet_descriptors(count);
  PollSet set;
  for (const Fd& each : descriptors) {
    set.add(each.get(), POLLIN);
  }
  Counter counter(receipt, limit);
  counter.report_rounds(count, [&](int round) {
    // A search finds one end early, and closing a gap is cheap at the other. add() is apt to put
    // a descriptor at the far end.
    for (const std::size_t place : {round % count, (count / 2 + round) % count}) {
      const int fd = descriptors[place].get();
      counter.measure("modify", [&] { set.modify(fd, POLLIN | POLLOUT); });
      counter.measure("remove", [&] { set.remove(fd); });
      counter.measure("add", [&] { set.add(fd, POLLIN); });
      counter.measure("modify", [&] { set.modify(fd, POLLOUT); });
    }
  });
  finish(receipt, true);  // The unit tests have shown that these calls work.
}

}  // namespace course

int main(int argc, char** argv) { return course::run_counter(argc, argv, course::count_costs); }
