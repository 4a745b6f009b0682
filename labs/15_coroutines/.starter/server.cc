#include <system_error>
#include <utility>

#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "socket.h"
#include "task.h"
#include "tcp.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

void serve(const Options& options) {
  EventLoop loop;
  const UseLoop use(loop);
  todo(7);
  loop.run();
}

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve, {"epoll"}); }
