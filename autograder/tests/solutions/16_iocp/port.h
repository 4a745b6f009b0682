#pragma once

#include <deque>

#include "labs/common/windows/api.h"
#include "labs/common/windows/handles.h"

namespace course {

// One packet from a port: the result of an operation, or something that a thread has posted.
struct Completion {
  ULONG_PTR key = 0;                 // what attach() or post() was given
  OVERLAPPED* overlapped = nullptr;  // what the operation, or post(), was given
  DWORD bytes = 0;                   // how many were received or sent
  DWORD error = 0;                   // 0 if the operation succeeded, and otherwise not 0
};

// An I/O completion port: a queue of packets, which the kernel keeps.
// Each method throws if its own call to Windows fails.
class Port {
 public:
  Port();

  // From now on, each overlapped operation on `socket` queues a packet here, with this key. A
  // socket can be attached only once, and stays attached until it is closed.
  void attach(SOCKET socket, ULONG_PTR key);

  // Sleeps until there is a packet, and returns the oldest. An operation that has failed has a
  // packet too, and that is not an error of wait().
  Completion wait();

  // Queues a packet with no error. Windows does not look at the arguments, so `overlapped` may be
  // null, or may point to anything. Any thread may call this, even while another is in wait().
  void post(ULONG_PTR key, OVERLAPPED* overlapped);

 private:
  Handle port_;
  std::deque<Completion> taken_;  // the rest of the last batch, so only one thread may wait
};

}  // namespace course
