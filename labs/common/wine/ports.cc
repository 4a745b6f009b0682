// The calls on a completion port. An operation's flight ends here, when its packet is taken.

#include <algorithm>
#include <span>
#include <vector>

#include "labs/common/wine/imports.h"
#include "labs/common/wine/journal.h"
#include "labs/common/wine/ledger.h"

namespace course::wine {
namespace {

DWORD(WINAPI* error_of_status)(LONG) = nullptr;

long long number_of(HANDLE port) { return reinterpret_cast<long long>(port); }

struct Posted {
  HANDLE port;
  DWORD bytes;
  ULONG_PTR key;
  OVERLAPPED* overlapped;
};

std::vector<Posted>* kept_back = nullptr;

bool is_made_to_fail(const char* call) {
  const Lock lock;
  if (take(shared->port) == kNone) {
    return false;
  }
  note("refused", 0, ERROR_INVALID_HANDLE, "%s → ERROR_INVALID_HANDLE (injected)", call);
  ::SetLastError(ERROR_INVALID_HANDLE);
  return true;
}

HANDLE WINAPI hook_create(HANDLE file, HANDLE existing, ULONG_PTR key, DWORD threads) {
  const Lock lock;
  if (is_made_to_fail("CreateIoCompletionPort")) {
    return nullptr;
  }
  HANDLE port = real<hook_create>(file, existing, key, threads);
  const auto socket = reinterpret_cast<SOCKET>(file);
  if (port == nullptr) {
    note("refused", serial_of(socket), ::GetLastError(), "CreateIoCompletionPort(%lld) → %s",
         number_of(file), error_text(::GetLastError()).data());
  } else if (OpenSocket* found = find_socket(socket)) {
    if (found->accepts_unattached) {  // Whether its packet is lost would be a race.
      fault("attached_late", "It attached socket " + std::to_string(socket) + " after AcceptEx.");
    }
    found->port = port;
    found->key = key;
    note("attach", found->serial, number_of(port), "CreateIoCompletionPort(%llu) → attached",
         socket);
  }
  return port;
}

BOOL WINAPI hook_modes(HANDLE file, UCHAR modes) {
  const Lock lock;
  const BOOL result = real<hook_modes>(file, modes);
  if (OpenSocket* found = find_socket(reinterpret_cast<SOCKET>(file)); found != nullptr && result) {
    found->skips_port |= (modes & FILE_SKIP_COMPLETION_PORT_ON_SUCCESS) != 0;
  }
  return result;
}

BOOL WINAPI hook_post(HANDLE port, DWORD bytes, ULONG_PTR key, OVERLAPPED* overlapped) {
  const Lock lock;
  if (is_made_to_fail("PostQueuedCompletionStatus")) {
    return FALSE;
  }
  if (shared->result == kStall && readers().contains(::GetCurrentThreadId())) {
    note("kept_back", 0, 0, "PostQueuedCompletionStatus(port %lld) (held up)", number_of(port));
    kept_back->emplace_back(port, bytes, key, overlapped);
    return TRUE;
  }
  note("post", 0, number_of(port), "PostQueuedCompletionStatus(port %lld)", number_of(port));
  return real<hook_post>(port, bytes, key, overlapped);
}

void before_waiting(const char* call, HANDLE port, DWORD timeout) {
  const Lock lock;
  expect_live_stack();
  if (take(shared->release) != kNone) {
    release_sends();
    for (const Posted& each : *kept_back) {
      real<hook_post>(each.port, each.bytes, each.key, each.overlapped);
    }
    kept_back->clear();
  }
  if (timeout == INFINITE) {
    note("wait", 0, number_of(port), "%s(INFINITE)", call);
  } else {
    note(timeout == 0 ? "peek" : "wait", 0, number_of(port), "%s(%lu ms)", call, timeout);
  }
}

void after_no_packet(const char* call, DWORD error) {
  note(error == WAIT_TIMEOUT ? "timeout" : "refused", 0, error, "%s → %s", call,
       error_text(error).data());
}

// Returns whether the program is to get the packet.
bool after_a_packet(const char* call, OVERLAPPED* overlapped, DWORD bytes, DWORD error) {
  const Lock lock;
  Operation* done = find_flight(overlapped);
  if (done == nullptr) {
    note("posted", 0, bytes, "%s → a posted packet", call);
    return true;
  }
  done->is_late &= error == 0;
  if (holds_back(*done)) {
    return false;
  }
  const std::string event = std::string("done_") + done->word();
  if (error != 0) {
    note(event.c_str(), done->on.serial, -static_cast<long long>(error),
         "%s → %s(%llu) failed: %s%s", call, done->call(), done->socket, error_text(error).data(),
         done->injected ? " (injected)" : "");
  } else if (done->kind == Kind::kAccept) {
    note(event.c_str(), done->on.serial, bytes, "%s → AcceptEx done: socket %llu", call,
         done->newcomer);
    if (OpenSocket* newcomer = find_socket(done->newcomer)) {
      newcomer->lacks_context = true;
      note_client(done->newcomer);
    }
  } else {
    note(event.c_str(), done->on.serial, bytes, "%s → %s(%llu) done: %lu bytes", call, done->call(),
         done->socket, bytes);
  }
  const bool is_wanted = !done->orphaned;
  end_flight(*done);
  return is_wanted;
}

BOOL WINAPI hook_get(HANDLE port, DWORD* bytes, ULONG_PTR* key, OVERLAPPED** overlapped,
                     DWORD timeout) {
  const char* const call = "GetQueuedCompletionStatus";
  if (is_made_to_fail(call)) {
    *overlapped = nullptr;
    return FALSE;
  }
  for (;;) {
    const DWORD earlier = ::GetLastError();
    before_waiting(call, port, timeout);
    const BOOL result = real<hook_get>(port, bytes, key, overlapped, timeout);
    const DWORD error = result ? 0 : ::GetLastError();
    if (!result && *overlapped == nullptr) {
      after_no_packet(call, error);
    } else if (!after_a_packet(call, *overlapped, *bytes, error)) {
      continue;
    }
    ::SetLastError(result ? earlier : error);
    return result;
  }
}

BOOL WINAPI hook_get_many(HANDLE port, OVERLAPPED_ENTRY* entries, ULONG most, ULONG* count,
                          DWORD timeout, BOOL alertable) {
  const char* const call = "GetQueuedCompletionStatusEx";
  if (is_made_to_fail(call)) {
    return FALSE;
  }
  do {
    before_waiting(call, port, timeout);
    if (!real<hook_get_many>(port, entries, most, count, timeout, alertable)) {
      after_no_packet(call, ::GetLastError());
      return FALSE;
    }
    ULONG kept = 0;
    for (const OVERLAPPED_ENTRY& each : std::span(entries, *count)) {
      const auto status = static_cast<LONG>(each.Internal);
      const DWORD error = status < 0 ? error_of_status(status) : 0;
      if (after_a_packet(call, each.lpOverlapped, each.dwNumberOfBytesTransferred, error)) {
        entries[kept++] = each;
      }
    }
    *count = kept;
  } while (*count == 0);
  return TRUE;
}

}  // namespace

void divert_ports() {
  kept_back = new std::vector<Posted>;
  error_of_status = reinterpret_cast<decltype(error_of_status)>(reinterpret_cast<void*>(
      ::GetProcAddress(::GetModuleHandleA("ntdll"), "RtlNtStatusToDosError")));
  divert<hook_create>("kernel32", "CreateIoCompletionPort");
  divert<hook_modes>("kernel32", "SetFileCompletionNotificationModes");
  divert<hook_post>("kernel32", "PostQueuedCompletionStatus");
  divert<hook_get>("kernel32", "GetQueuedCompletionStatus");
  divert<hook_get_many>("kernel32", "GetQueuedCompletionStatusEx");
}

}  // namespace course::wine
