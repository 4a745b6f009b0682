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

  // Loops for ever: waits, and passes each completion to admit() or serve().
  [[noreturn]] void run() {
    todo(4);
  }

 private:
  // Called when an accept has completed. If it succeeded, starts a Session for the new client. Then
  // decides when to request the next accept.
  void admit(int result) {
    todo(4);
  }

  // Gives a session the result of its receive or send, and drops the session if it has finished.
  void serve(const Completion& done) {
    todo(4);
  }

  Fd listener_;
  std::unordered_map<int, Session> sessions_;  // Add with try_emplace: a Session cannot move.
  Ring ring_{kRingEntries};                    // after sessions_, so it is destroyed first
  bool full_ = false;                          // out of descriptors, with no accept in flight
  bool freed_ = false;                         // a session ended since accept was requested
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
