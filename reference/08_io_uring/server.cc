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

  // Loops for ever: waits, and passes each completion to admit() or serve().
  [[noreturn]] void run() {
    // SOLUTION task 4
    ask_for_a_client();
    for (;;) {
      for (const Completion& done : ring_.wait()) {
        if (done.operation == Operation::kAccept) {
          admit(done.result);
        } else {
          serve(done);
        }
      }
    }
    // END SOLUTION
  }

 private:
  // Called when an accept has completed. If it succeeded, starts a Session for the new client. Then
  // decides when to request the next accept.
  void admit(int result) {
    // SOLUTION task 4
    if (result >= 0) {
      sessions_.try_emplace(result, Fd(result), ring_).first->second.start();
    } else if ((result != -EMFILE && result != -ENFILE) || sessions_.empty()) {
      back_off_from_accept(-result);  // No session's end will cure this one.
    }
    // With no descriptor free, another accept would fail at once too, and the loop would spin.
    // Newcomers wait in the listen queue until a session ends. One may have, since this failed.
    full_ = (result == -EMFILE || result == -ENFILE) && !freed_ && !sessions_.empty();
    if (!full_) {
      ask_for_a_client();
    }
    // END SOLUTION
  }

  // Gives a session the result of its receive or send, and drops the session if it has finished.
  void serve(const Completion& done) {
    // SOLUTION task 4
    // A session outlives its operations, so no completion is ever for a stranger with its number.
    Session& session = sessions_.at(done.fd);
    if (done.operation == Operation::kReceive) {
      session.on_received(done.result);
    } else {
      session.on_sent(done.result);
    }
    if (session.finished()) {
      sessions_.erase(done.fd);
      freed_ = true;
      if (std::exchange(full_, false)) {
        ask_for_a_client();
      }
    }
    // END SOLUTION
  }

  // SOLUTION
  void ask_for_a_client() {
    ring_.accept(listener_.get());
    freed_ = false;
  }

  // END SOLUTION
  Fd listener_;
  std::unordered_map<int, Session> sessions_;  // Add with try_emplace: a Session cannot move.
  Ring ring_{kRingEntries};                    // after sessions_, so it is destroyed first
  bool full_ = false;                          // out of descriptors, with no accept in flight
  bool freed_ = false;                         // a session ended since accept was requested
};

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
