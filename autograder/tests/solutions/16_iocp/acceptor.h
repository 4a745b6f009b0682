#pragma once

#include <array>
#include <cstddef>

#include "labs/common/windows/api.h"
#include "labs/common/windows/handles.h"
#include "port.h"

namespace course {

// Accepts clients with AcceptEx. From its construction it keeps an accept in flight, except while
// Windows has no socket to give it. It must live for as long as the program.
class Acceptor {
 public:
  // Attaches `listener` to the port with this key, and starts the first accept.
  Acceptor(Socket listener, Port& port, ULONG_PTR key);
  Acceptor(const Acceptor&) = delete;  // Windows has pointers into it, so it cannot move.
  Acceptor& operator=(const Acceptor&) = delete;

  // Takes a packet that has this acceptor's key, and starts the next accept. Returns the new
  // client, or an empty Socket if the accept failed. The client has had SO_UPDATE_ACCEPT_CONTEXT.
  // It is not attached to a port, and none of its bytes has been read.
  Socket on_completion(const Completion& done);

  // Says that a socket has been closed. If no accept is in flight, this tries to start one.
  void resume();

 private:
  static constexpr std::size_t kAddressBytes = sizeof(sockaddr_in) + 16;

  struct Slot : OVERLAPPED {
    Socket newcomer;  // empty unless this slot's accept is in flight
    std::array<char, 2 * kAddressBytes> addresses;
  };

  bool request(Slot& slot);

  Socket listener_;
  LPFN_ACCEPTEX accept_ex_ = nullptr;
  std::array<Slot, 4> slots_{};
};

}  // namespace course
