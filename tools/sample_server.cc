// What `./lab doctor` builds and grades: a server that echoes to one client at a time. The kernel
// moves the bytes through a pipe, which is no lab's way, so this gives no answer away.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "labs/common/listener.h"

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  const course::Fd listener = course::listen_on_loopback(0);
  std::array<int, 2> ends{};
  while (::pipe(ends.data()) == 0) {
    const course::Fd out(ends[0]);
    const course::Fd in(ends[1]);
    const course::Fd client(::accept(listener.get(), nullptr, nullptr));
    ssize_t held = 0;
    for (ssize_t moved = 1; moved > 0;) {
      moved = held > 0 ? ::splice(out.get(), nullptr, client.get(), nullptr, held, 0)
                       : ::splice(client.get(), nullptr, in.get(), nullptr, 4096, 0);
      held = held > 0 ? held - moved : moved;
    }
  }
  return 1;
}
