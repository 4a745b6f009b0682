// Measures your Ring for the grader.
//
//   counter cost COUNT LIMIT   the work for each call, on a ring of COUNT entries

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/runtime/counting.h"
#include "ring.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

struct Pair {
  Pair() {
    std::array<int, 2> ends{};
    check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()));
    ours = Fd(ends[0]);
    theirs = Fd(ends[1]);
  }

  Fd ours;
  Fd theirs;
};

// Until the main thread sleeps there is nothing for it to receive, so it has to ask for both
// things: to submit, and to wait.
void send_once_it_sleeps(int fd) {
  for (std::string status; !status.contains(") S "); std::this_thread::yield()) {
    std::ifstream file("/proc/self/stat");
    std::getline(file, status);
  }
  check("send", ::send(fd, "x", 1, 0));
}

void count_costs(std::size_t count, long limit) {
  const Fd listener = listen_on_loopback(0);
  const std::vector<Pair> pairs(count - 1);  // The queue is never quite full.
  std::array<char, 1> byte{};
  Ring ring(static_cast<unsigned>(count));
  Counter counter(receipt, limit);
  const auto collect = [&](std::size_t wanted) {
    std::size_t got = 0;
    counter.measure("wait", [&] { got = ring.wait().size(); });
    while (got < wanted) {
      got += ring.wait().size();
    }
  };
  counter.report_rounds(count, [&](int) {
    counter.measure("accept", [&] { ring.accept(listener.get()); });
    counter.measure("cancel", [&] { ring.cancel(listener.get(), Operation::kAccept); });
    collect(1);
    for (const Pair& each : pairs) {
      counter.measure("send", [&] { ring.send(each.ours.get(), "x"); });
    }
    collect(pairs.size());
    for (const Pair& each : pairs) {
      check("recv", ::recv(each.theirs.get(), byte.data(), 1, 0));
    }
    counter.measure("receive", [&] { ring.receive(pairs[0].ours.get(), byte); });
    const std::jthread sender(send_once_it_sleeps, pairs[0].theirs.get());
    collect(1);
  });
  finish(receipt, true);
}

}  // namespace course

int main(int argc, char** argv) { return course::run_counter(argc, argv, course::count_costs); }
