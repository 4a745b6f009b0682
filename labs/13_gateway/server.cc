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

// For the gaps below.
#include "labs/common/todo.h"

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
  todo(6);
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
