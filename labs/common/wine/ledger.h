#pragma once

// The program's sockets, and the operations and memory that are in flight. Hold the Lock to use it.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "labs/common/windows/api.h"
#include "labs/common/wine/journal.h"

namespace course::wine {

struct OpenSocket {
  long long serial = 0;
  HANDLE port = nullptr;
  ULONG_PTR key = 0;
  bool listens = false;
  bool accepts_unattached = false;
  bool skips_port = false;     // FILE_SKIP_COMPLETION_PORT_ON_SUCCESS
  bool is_full = false;        // It has had an order to fail or stall, so its later sends stall.
  bool lacks_context = false;  // AcceptEx has filled it, with no SO_UPDATE_ACCEPT_CONTEXT since.
};

enum class Kind : std::uint8_t { kAccept, kReceive, kSend };

struct Operation {
  Kind kind;
  SOCKET socket;
  OVERLAPPED* overlapped;
  std::vector<WSABUF> buffers;
  SOCKET newcomer = INVALID_SOCKET;  // of an accept
  OpenSocket on{};
  std::string bytes{};  // NOLINT(*-redundant-member-init): of a send. Wine is given this copy.
  Order stall = kNone;  // If it has one, Wine has not been given the operation.
  DWORD seal = 0;
  bool injected = false;
  bool is_late = false;  // It took kOvertake.
  bool succeeded_at_once = false;
  bool orphaned = false;  // Its OVERLAPPED was freed. The program will not get the packet.

  [[nodiscard]] const char* word() const;  // such as "receive"
  [[nodiscard]] const char* call() const;  // such as "WSARecv"
  [[nodiscard]] std::string name() const;  // such as "the WSARecv on socket 68"
  [[nodiscard]] long long size() const;
};

void open_ledger();

std::map<SOCKET, OpenSocket>& open_sockets();
OpenSocket* find_socket(SOCKET socket);
long long serial_of(SOCKET socket);
void add_socket(SOCKET socket);
long long sockets_made();
void note_client(SOCKET socket);

// Stops the program if the operation's memory is not its own to lend.
Operation& begin_flight(Operation operation);
Operation* find_flight(OVERLAPPED* overlapped);
void end_flight(const Operation& operation);

// Queues the packet of an operation that Wine has not been given.
void complete(Operation& operation, LONG status);
inline constexpr auto kReset = static_cast<LONG>(0xC000020D);        // STATUS_CONNECTION_RESET
inline constexpr auto kAborted = static_cast<LONG>(0xC0000241);      // STATUS_CONNECTION_ABORTED
inline constexpr auto kTimedOut = static_cast<LONG>(0xC00000B5);     // STATUS_IO_TIMEOUT
inline constexpr auto kUnreachable = static_cast<LONG>(0xC000023D);  // STATUS_HOST_UNREACHABLE
inline constexpr auto kNoResources =
    static_cast<LONG>(0xC000009A);                                 // STATUS_INSUFFICIENT_RESOURCES
inline constexpr auto kCancelled = static_cast<LONG>(0xC0000120);  // STATUS_CANCELLED

// Called with each packet. Returns true for a late send's, which it queues again when the packet of
// that socket's receive has been taken.
bool holds_back(Operation& done);

// Each send that has stalled succeeds, though its bytes go nowhere.
void release_sends();

// With no `overlapped`, all of the socket's. Returns whether there were any.
bool cancel_stalled(SOCKET socket, OVERLAPPED* overlapped);

// The threads that have opened a file. What they post is the result of a look-up.
std::set<DWORD>& readers();

// Returns false if the block must be kept, because Wine may still write to it.
bool may_free(void* block, std::size_t size);

// Stops the program if memory in flight was a local variable of a function that has returned.
void expect_live_stack();

}  // namespace course::wine
