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
    ring_.accept(listener_.get());
    while (true) {
      for (const Completion& c : ring_.wait()) {
        if (c.operation == Operation::kAccept) {
          admit(c.result);
        } else {
          serve(c);
        }
      }
    }
  }

 private:
  // An accept has completed. Starts a Session for the client, if there is one, and sees to the
  // next.
  void admit(int result) {
    if (result >= 0) {
      sessions_.try_emplace(result, Fd(result), ring_).first->second.start();
    } else if (result == -EMFILE && !freed_) {
      full_ = true;
      return;
    }
    freed_ = false;
    ring_.accept(listener_.get());
  }

  // Tells a session how its receive or send ended, and drops it if it has finished.
  void serve(const Completion& done) {
    Session& s = sessions_.at(done.fd);
    if (done.operation == Operation::kReceive) {
      s.on_received(done.result);
    } else {
      s.on_sent(done.result);
    }
    if (s.finished()) {
      sessions_.erase(done.fd);
      freed_ = true;
      if (full_) {
        full_ = false;
        freed_ = false;
        ring_.accept(listener_.get());
      }
    }
  }

  Fd listener_;
  std::unordered_map<int, Session> sessions_;  // It never moves its elements.
  Ring ring_{kRingEntries};                    // after the buffers, so that it is ended first
  bool full_ = false;                          // out of descriptors, with no accept in flight
  bool freed_ = false;                         // a session has ended since the last ask
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
