#pragma once

// What the grader and its half tell each other. autograder/rig/journal.py is the other end.

#include <array>
#include <cstddef>
#include <string>

#include "labs/common/windows/api.h"

namespace course::wine {

// What is to happen to the next call of some kind.
enum Order : LONG {  // NOLINT(performance-enum-size): it is exchanged as a LONG
  kNone,
  kFailAtOnce,
  kFailLater,
  kStall,             // It stays in flight until it is cancelled.
  kStallThenSucceed,  // The same, but the cancel comes too late.
  kHolding,           // A file's open has taken kStall, and waits for kNone.
  kOvertake,          // A send is made, but its packet is taken after that of the next receive.
  kSucceedAtOnce,     // An accept says so, as it may on Windows. Wine's never does.
  kStallPastCancel,   // A send stays in flight until it is released, even if it is cancelled.
};

// A page that the grader maps too.
struct Shared {
  volatile LONG accept, receive, send, open;
  volatile LONG option;   // for SO_UPDATE_ACCEPT_CONTEXT
  volatile LONG port;     // for any call on a port
  volatile LONG result;   // While it is kStall, what a thread posts after an open is kept back.
  volatile LONG release;  // At the next wait, stalled sends succeed, and kept packets are posted.
  volatile LONG socket;   // for the making of one
  volatile LONG peer;     // for getpeername
  volatile LONG repeats;  // The next order is carried out this many more times.
  volatile LONG64 heap_bytes;
};

// A check that is not about one of these hazards is shielded from it. Otherwise that bug would fail
// the check on some runs, and not on others.
struct Settings {
  bool strict_memory = false;   // Memory that is freed or changed in flight stops the program.
  bool strict_results = false;  // An operation may succeed or fail at once.
  std::size_t sockets = 0;      // the most that may be open
};

extern Shared* shared;
extern Settings settings;

// Returns false if the program is not being watched.
bool open_journal();

inline Order take(volatile LONG& order) {
  if (order != kNone && shared->repeats > 0) {
    ::InterlockedDecrement(&shared->repeats);
    return static_cast<Order>(order);
  }
  return static_cast<Order>(::InterlockedExchange(&order, kNone));
}

// Guards all of the half's state. What the half allocates under it is not counted as the student's.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  [[nodiscard]] bool is_nested() const { return nested_; }

 private:
  bool nested_;
};

// Writes one line. `socket` is the ledger's serial number, which is never reused.
[[gnu::format(gnu_printf, 4, 5)]] void note(const char* event, long long socket, long long number,
                                            const char* format, ...);

// Stops the program, as a sanitizer would. `cause` is an id in autograder/rig/windows_causes.py.
[[noreturn]] void fault(const char* cause, const std::string& seen, long long socket = 0);

std::array<char, 32> error_text(DWORD error);

struct Frame {
  DWORD64 code = 0, stack = 0;
  bool operator==(const Frame&) const = default;
};

// This thread's frames, from the innermost. The rest of the array is zero.
std::array<Frame, 32> frames();

}  // namespace course::wine
