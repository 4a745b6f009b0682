// A WebSocket push gateway: one loop for every connection, and a pool for the files.

#include <sys/signalfd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>

#include "event_loop.h"
#include "files.h"
#include "gateway.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "tcp.h"
#include "thread_pool.h"

namespace course {

Setting setting_for(EventLoop& loop, const Options& options) {
  return {.loop = loop,
          .handshake = std::chrono::milliseconds(options.handshake_ms),
          .closing = std::chrono::milliseconds(options.closing_ms),
          .heartbeat = std::chrono::milliseconds(options.heartbeat_ms)};
}

// Where a file of the site is: in the folder that --site names, or else in this lab's site/.
std::string path_of(const std::string& name, const Options& options) {
  const char* root = std::getenv("LAB_ROOT");  // ./lab run sets it.
  const std::string ours = std::string(root ? root : ".") + "/labs/13_gateway/site";
  return (options.site.empty() ? ours : options.site) + "/" + name;
}

// Serves until SIGTERM, and ends when the last client has gone.
void serve(const Options& options) {
  // SOLUTION task 6
  // First: a thread inherits its mask, and a signal goes to any thread that does not block it.
  sigset_t term;
  ::sigemptyset(&term);
  ::sigaddset(&term, SIGTERM);
  check("sigprocmask", ::sigprocmask(SIG_BLOCK, &term, nullptr));
  Fd signals(check("signalfd", ::signalfd(-1, &term, SFD_NONBLOCK | SFD_CLOEXEC)));

  EventLoop loop;
  ThreadPool pool(loop, options.threads);
  Gateway gateway(setting_for(loop, options), [&](const std::string& name, Deliver deliver) {
    read_file(pool, path_of(name, options), std::move(deliver));
  });
  const Handle listener = serve_tcp(loop, listen_on_loopback(options.port),
                                    [&](Fd socket) { gateway.admit(std::move(socket)); });
  const Handle watcher = loop.watch(std::move(signals), kReadable, [&](Events) {
    loop.close(watcher);
    loop.close(listener);
    gateway.shut_down();
    // A stuck read would keep the loop alive, and then the pool's destructor would wait for it.
    // Nothing can interrupt it but the end of the process, and with no client nobody wants it.
    loop.unref(loop.on_prepare([&] {
      if (gateway.clients() == 0) {
        std::quick_exit(0);
      }
    }));
  });
  loop.run();
  // END SOLUTION
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
