// A file server. A client sends the name of a file in the current folder, and gets what is in it.

#include <fcntl.h>

#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "event_loop.h"
#include "files.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/program.h"
#include "labs/common/runtime/line_server.h"
#include "thread_pool.h"

namespace course {

// Treats a file as if it were a socket, and asks epoll to say when it is readable.
void ask_epoll(EventLoop& loop, const std::string& name, Reply reply) {
  Fd file(check("open", ::open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
  const auto watcher = std::make_shared<Handle>();
  *watcher =
      loop.watch(std::move(file), kReadable, [&loop, watcher, reply = std::move(reply)](Events) {
        loop.close(*watcher);
        reply("epoll says that it is readable");
      });
}

void serve(const Options& options) {
  EventLoop loop;
  std::optional<ThreadPool> pool;
  if (options.model == "pool") {
    pool.emplace(loop, options.threads);
  }
  serve_lines(loop, options.port, [&](const std::string& name, const Reply& reply) {
    try {
      if (name.contains('/') || name.starts_with('.')) {
        throw std::invalid_argument("a name has no slash, and does not start with a dot");
      }
      if (pool) {
        read_file(*pool, name, reply);
      } else if (options.model == "sync") {
        reply(read_file_sync(name));
      } else {
        ask_epoll(loop, name, reply);
      }
    } catch (const std::exception&) {
      reply(std::unexpected(std::current_exception()));
    }
  });
}

}  // namespace course

int main(int argc, char** argv) {
  return course::run_server(argc, argv, course::serve, {"pool", "sync", "epoll"});
}
