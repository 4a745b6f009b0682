// An echo server for Windows. It starts operations, and sleeps on a port until one is done.

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "labs/common/windows/guests.h"
#include "labs/common/windows/program.h"
#include "pool.h"
#include "port.h"
#include "session.h"

namespace course {

constexpr ULONG_PTR kAcceptorKey = 0;
constexpr ULONG_PTR kPoolKey = 1;
constexpr ULONG_PTR kFirstSessionKey = 2;
constexpr int kPoolThreads = 4;

class Server {
 public:
  explicit Server(const Options& options)
      : guests_(options.guests), acceptor_(listen_on_loopback(options.port), port_, kAcceptorKey) {
    if (!guests_.empty()) {
      pool_.emplace(port_, kPoolKey, kPoolThreads);
    }
  }

  // Loops for ever: waits, and gives each packet to the owner of its key. A new client goes to
  // admit(), or to look_up() if there is a guest list.
  [[noreturn]] void run() {
    // SOLUTION task 4
    for (;;) {
      const Completion done = port_.wait();
      if (done.key == kAcceptorKey) {
        Socket client = acceptor_.on_completion(done);
        if (client && pool_) {
          look_up(std::move(client));
        } else if (client) {
          admit(std::move(client));
        }
      } else if (pool_ && done.key == kPoolKey) {
        pool_->on_completion(done);
      } else {
        // A session outlives its operations, so every packet finds its session.
        sessions_.at(done.key).on_completion(done);
        drop_if_finished(done.key);
      }
    }
    // END SOLUTION
  }

 private:
  // Starts a Session for the client.
  void admit(Socket client) {
    // SOLUTION task 4
    const ULONG_PTR key = next_key_++;
    sessions_.try_emplace(key, std::move(client)).first->second.start(port_, key);
    drop_if_finished(key);  // If its first receive failed at once, no packet will ever come.
    // END SOLUTION
  }

  // Destroys the session if it has finished, and tells the acceptor that a socket is free.
  void drop_if_finished(ULONG_PTR key) {
    // SOLUTION task 4
    if (sessions_.at(key).finished()) {
      sessions_.erase(key);
      acceptor_.resume();
    }
    // END SOLUTION
  }

  // Has the pool find out whether the client is a guest. Then admits it, or closes it.
  void look_up(Socket client) {
    // SOLUTION task 7
    auto is_welcome = std::make_shared<bool>(false);
    Pool::Task work = [this, is_welcome, address = address_of(client.get())] {
      *is_welcome = is_guest(guests_, address);
    };
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): run() has looked
    pool_->submit(std::move(work), [this, is_welcome, client = std::move(client)]() mutable {
      if (*is_welcome) {
        admit(std::move(client));
      } else {
        client.close();
        acceptor_.resume();
      }
    });
    // END SOLUTION
  }

  const std::string guests_;  // the name of the file
  Port port_;
  Acceptor acceptor_;
  std::optional<Pool> pool_;                         // only with --guests
  std::unordered_map<ULONG_PTR, Session> sessions_;  // Add with try_emplace: a Session cannot move.
  ULONG_PTR next_key_ = kFirstSessionKey;
};

// If run() throws, operations are still in flight. So the server is never destroyed.
// NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
void serve(const Options& options) { (new Server(options))->run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
