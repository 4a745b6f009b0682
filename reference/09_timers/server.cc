// An alarm clock for one client at a time. It sleeps in poll() until a command or an alarm is due.

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "labs/09_timers/given/alarms.h"
#include "labs/common/clock.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "timers.h"

namespace course {

// Loops until the client leaves: waits, calls alarms.read_commands() if `client` is readable, and
// fires the timers that are due.
void run(int client, Alarms& alarms, Timers& timers, const Clock& clock) {
  // SOLUTION task 5
  for (;;) {
    // After EINTR there is no retry. Going round again works out what is left of the timeout.
    pollfd entry{.fd = client, .events = POLLIN, .revents = 0};
    const int ready = ::poll(&entry, 1, timers.timeout_ms());
    if (ready < 0 && errno != EINTR) {
      throw_errno("poll");
    }
    if (ready > 0 && !alarms.read_commands()) {
      return;
    }
    const Time now = clock.now();  // Once, so that slow callbacks cannot keep the pass going.
    while (timers.due(now)) {
      timers.fire_next();
    }
  }
  // END SOLUTION
}

void serve(const Options& options) {
  const Fd listener = listen_on_loopback(options.port);
  for (;;) {
    const Fd client(::accept(listener.get(), nullptr, nullptr));
    if (!client) {
      back_off_from_accept(errno);
      continue;
    }
    Timers timers(real_clock());
    Alarms alarms(client.get(), timers);
    run(client.get(), alarms, timers, real_clock());
  }
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
