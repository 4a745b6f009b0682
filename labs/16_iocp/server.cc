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

// For the gaps below.
#include "labs/common/todo.h"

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
    todo(4);
  }

 private:
  // Starts a Session for the client.
  void admit(Socket client) {
    todo(4);
  }

  // Destroys the session if it has finished, and tells the acceptor that a socket is free.
  void drop_if_finished(ULONG_PTR key) {
    todo(4);
  }

  // Has the pool find out whether the client is a guest. Then admits it, or closes it.
  void look_up(Socket client) {
    todo(7);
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
