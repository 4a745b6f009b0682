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

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Loops until the client leaves: waits, calls alarms.read_commands() if `client` is readable, and
// fires the timers that are due.
void run(int client, Alarms& alarms, Timers& timers, const Clock& clock) {
  todo(5);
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
