#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "labs/common/windows/api.h"
#include "labs/common/windows/handles.h"
#include "port.h"

namespace course {

// Echoes one client. From start() until something fails, it keeps to two rules:
//
// - A send is in flight whenever some bytes are unsent.
// - A receive is in flight whenever fewer than kHighWater bytes are unsent, until the client has
//   finished sending.
//
// Bytes are unsent until a packet says that they were sent. After a failure it starts nothing.
class Session {
 public:
  static constexpr std::size_t kHighWater = std::size_t{64} * 1024;

  explicit Session(Socket socket) : socket_(std::move(socket)) {}
  Session(const Session&) = delete;  // Windows has pointers into it, so it cannot move.
  Session& operator=(const Session&) = delete;

  // Attaches the socket to the port with this key, and starts the first receive.
  void start(Port& port, ULONG_PTR key);

  // Takes a packet that has this session's key.
  void on_completion(const Completion& done);

  // Whether it should now be destroyed: nothing is in flight, and it has either failed, or sent
  // back all that the client will ever send. This can become true in start() too.
  [[nodiscard]] bool finished() const;

 private:
  enum class Started : std::uint8_t { kInFlight, kDone, kFailed };

  static Started outcome(int result);
  void advance();
  void send_chunks();
  void forget_sent(std::size_t bytes);
  void await_bytes();
  void read_bytes();
  void fail();

  Socket socket_;
  Port* port_ = nullptr;
  ULONG_PTR key_ = 0;

  // Each has a value exactly while its operation is in flight.
  std::optional<OVERLAPPED> receive_;
  std::optional<OVERLAPPED> send_;

  std::deque<std::vector<char>> chunks_;  // The first few are Windows's during a send.
  std::size_t unsent_ = 0;
  bool saw_end_ = false;
  bool failed_ = false;
};

}  // namespace course
