// Measures your Gateway for the grader.
//
//   counter cost COUNT LIMIT   the work for one member to leave a topic of COUNT

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "event_loop.h"
#include "gateway.h"
#include "labs/common/clock.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/runtime/counting.h"

namespace course {

[[gnu::init_priority(101)]] const Receipt receipt;

constexpr std::string_view kRequest =
    "GET /topic/news HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";

void count_costs(std::size_t count, long limit) {
  ManualClock clock;
  EventLoop loop(epoll_poller(), clock);
  Gateway gateway({.loop = loop}, [](const std::string&, const Deliver& deliver) { deliver("x"); });
  const auto turn_until = [&](auto done) {
    for (int turns = 0; !done(); ++turns) {
      if (turns == 100) {
        finish(receipt, false);
      }
      loop.set_immediate([&] { loop.stop(); });
      loop.run();
    }
  };
  std::vector<Fd> members;
  while (members.size() < count) {
    std::array<int, 2> ends{};
    check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()));
    members.emplace_back(ends[0]);
    check("send", ::send(ends[0], kRequest.data(), kRequest.size(), 0));
    gateway.admit(Fd(ends[1]));
    turn_until([&, byte = char{}] mutable { return ::recv(ends[0], &byte, 1, 0) == 1; });
  }
  const auto leave = [&](std::size_t place) {
    const std::size_t before = gateway.clients();
    members[place].close();
    turn_until([&] { return gateway.clients() < before; });
  };
  Counter counter(receipt, limit);
  // A search finds one end early, and closing a gap is cheap at the other.
  counter.report("leave", [&](int i) { leave(count - 1 - i); });
  counter.report("leave", [&](int i) { leave(i); });
  finish(receipt, gateway.topics() == 1);
}

}  // namespace course

int main(int argc, char** argv) { return course::run_counter(argc, argv, course::count_costs); }
