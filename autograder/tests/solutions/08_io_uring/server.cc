// An echo server that asks the kernel to do its I/O, and sleeps until some of that is done.

#include <cerrno>
#include <unordered_map>
#include <utility>

#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"
#include "ring.h"
#include "session.h"

namespace course {

constexpr unsigned kRingEntries = 256;

class Server {
 public:
  explicit Server(Fd listener) : listener_(std::move(listener)) {}

  // For ever: wait, and hand each completion to admit() or serve().
  [[noreturn]] void run() {
    ring_.accept(listener_.get());
    for (;;) {
      for (const Completion& done : ring_.wait()) {
        if (done.operation == Operation::kAccept) {
          admit(done.result);
        } else {
          serve(done);
        }
      }
    }
  }

 private:
  // An accept has completed. Starts a Session for the client, if there is one, and sees to the
  // next.
  void admit(int result) {
    if (result == -EMFILE) {
      full_ = true;
      return;
    }
    if (result >= 0) {
      sessions_.try_emplace(result, Fd(result), ring_).first->second.start();
    }
    ring_.accept(listener_.get());
  }

  // Tells a session how its receive or send ended, and drops it if it has finished.
  void serve(const Completion& done) {
    Session& session = sessions_.at(done.fd);
    if (done.operation == Operation::kReceive) {
      session.on_received(done.result);
    } else {
      session.on_sent(done.result);
    }
    if (session.finished()) {
      sessions_.erase(done.fd);
      if (std::exchange(full_, false)) {
        ring_.accept(listener_.get());
      }
    }
  }

  Fd listener_;
  Ring ring_{kRingEntries};
  std::unordered_map<int, Session> sessions_;  // It never moves its elements.
  bool full_ = false;                          // out of descriptors, with no accept in flight
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
