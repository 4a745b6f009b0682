// An echo server that asks the kernel to do its I/O, and sleeps until some of that is done.

#include <cerrno>
#include <unordered_map>
#include <utility>

#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "ring.h"
#include "session.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

constexpr unsigned kRingEntries = 256;

class Server {
 public:
  explicit Server(Fd listener) : listener_(std::move(listener)) {}

  // For ever: wait, and hand each completion to admit() or serve().
  [[noreturn]] void run() {
    todo(4);
  }

 private:
  // An accept has completed. Starts a Session for the client, if there is one, and sees to the
  // next.
  void admit(int result) {
    todo(4);
  }

  // Tells a session how its receive or send ended, and drops it if it has finished.
  void serve(const Completion& done) {
    todo(4);
  }

  Fd listener_;
  std::unordered_map<int, Session> sessions_;  // Add with try_emplace: a Session cannot move.
  Ring ring_{kRingEntries};                    // after the buffers, so that it is ended first
  bool full_ = false;                          // out of descriptors, with no accept in flight
  bool freed_ = false;                         // a session has ended since the last ask
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
