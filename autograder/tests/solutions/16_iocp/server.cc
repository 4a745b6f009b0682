// An echo server for Windows. It starts operations, and sleeps on a port until one is done.

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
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
        sessions_.at(done.key)->on_completion(done);
        drop_if_finished(done.key);
      }
    }
  }

 private:
  // Starts a Session for the client.
  void admit(Socket client) {
    // The address is a safe key: a session is freed only after its last packet.
    auto session = std::make_unique<Session>(std::move(client));
    const auto key = reinterpret_cast<ULONG_PTR>(session.get());
    (sessions_[key] = std::move(session))->start(port_, key);
    drop_if_finished(key);
  }

  // Destroys the session if it has finished, and tells the acceptor that a socket is free.
  void drop_if_finished(ULONG_PTR key) {
    if (sessions_.at(key)->finished()) {
      sessions_.erase(key);
      acceptor_.resume();
    }
  }

  // Has the pool find out whether the client is a guest. Then admits it, or closes it.
  void look_up(Socket client) {
    std::packaged_task<bool()> ask(
        [this, socket = client.get()] { return is_guest(guests_, address_of(socket)); });
    auto answer = ask.get_future();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): run() has looked
    pool_->submit(std::move(ask),
                  [this, answer = std::move(answer), client = std::move(client)]() mutable {
                    if (answer.get()) {
                      admit(std::move(client));
                    } else {
                      client.close();
                      acceptor_.resume();
                    }
                  });
  }

  const std::string guests_;  // the name of the file
  Port port_;
  Acceptor acceptor_;
  std::optional<Pool> pool_;  // only with --guests
  std::map<ULONG_PTR, std::unique_ptr<Session>> sessions_;
};

// If run() throws, operations are still in flight. So the server is never destroyed.
// NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
void serve(const Options& options) { (new Server(options))->run(); }

}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
