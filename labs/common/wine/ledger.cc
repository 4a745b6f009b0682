#include "labs/common/wine/ledger.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

namespace course::wine {
namespace {

// It is added to a member of the OVERLAPPED that no call on a socket uses, and so shows a change.
constexpr DWORD kSeal = 0x5EA1ED;

struct Region {
  std::size_t size;
  Operation* operation;
  bool is_overlapped;

  [[nodiscard]] std::string name() const {
    return (is_overlapped ? "the OVERLAPPED of " : "the buffer of ") + operation->name();
  }
};

struct Local {
  Region region;
  DWORD thread;
  Frame caller;  // of the function that has it. That is on the stack for as long as it lives.
};

struct Ledger {
  std::map<SOCKET, OpenSocket> sockets;
  long long serials = 0;
  std::map<OVERLAPPED*, Operation> flights;
  std::multimap<DWORD64, Region> regions;
  std::vector<Local> locals;
  std::set<DWORD> readers;
  std::vector<Operation*> stalled, overtaken;
  LONG(WINAPI* set_completion)(HANDLE, ULONG_PTR, void*, LONG, SIZE_T) = nullptr;
  int(WINAPI* peer_name)(SOCKET, sockaddr*, int*) = nullptr;
};

Ledger* ledger = nullptr;  // It is never destroyed: threads may outlive main().

template <class Function>
void look_up(Function& function, const char* library, const char* name) {
  function = reinterpret_cast<Function>(
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleA(library), name)));
}

void expect_unshared(DWORD64 start, const Region& region) {
  auto other = ledger->regions.lower_bound(start);
  if (other != ledger->regions.begin()) {
    --other;
  }
  for (; other != ledger->regions.end() && other->first < start + region.size; ++other) {
    const auto sends = [](const Region& each) {
      return !each.is_overlapped && each.operation->kind == Kind::kSend;
    };
    const int senders = sends(region) + sends(other->second);
    const bool is_harmless = senders == 2 || (senders == 1 && !settings.strict_memory);
    if (other->first + other->second.size > start && !is_harmless) {
      fault("buffer_shared",
            "It gave Windows " + region.name() + ". That memory is also " + other->second.name() +
                ", which is still in flight.",
            region.operation->on.serial);
    }
  }
}

void lend(const void* memory, const Region& region) {
  const auto start = reinterpret_cast<DWORD64>(memory);
  expect_unshared(start, region);
  ledger->regions.emplace(start, region);
  ULONG_PTR low = 0;
  ULONG_PTR high = 0;
  ::GetCurrentThreadStackLimits(&low, &high);
  if (start >= low && start < high) {
    const auto stack = frames();
    const auto* caller = std::ranges::find_if(stack, [&](Frame f) { return f.stack > start; });
    if (caller != stack.end()) {
      ledger->locals.push_back({region, ::GetCurrentThreadId(), *caller});
    }
  }
}

void take_back(const void* memory, const Operation& operation) {
  auto [each, end] = ledger->regions.equal_range(reinterpret_cast<DWORD64>(memory));
  while (each != end) {
    each = each->second.operation == &operation ? ledger->regions.erase(each) : std::next(each);
  }
}

bool is_unchanged(const Operation& send) {
  const char* copy = send.bytes.data();
  return std::ranges::all_of(send.buffers, [&](const WSABUF& each) {
    return std::memcmp(each.buf, std::exchange(copy, copy + each.len), each.len) == 0;
  });
}

}  // namespace

const char* Operation::word() const {
  return kind == Kind::kAccept ? "accept" : kind == Kind::kReceive ? "receive" : "send";
}

const char* Operation::call() const {
  return kind == Kind::kAccept ? "AcceptEx" : kind == Kind::kReceive ? "WSARecv" : "WSASend";
}

std::string Operation::name() const {
  return std::string("the ") + call() + " on socket " + std::to_string(socket);
}

long long Operation::size() const {
  return std::ranges::fold_left(buffers, 0LL, [](long long sum, WSABUF b) { return sum + b.len; });
}

void open_ledger() {
  ledger = new Ledger;
  look_up(ledger->set_completion, "ntdll", "NtSetIoCompletion");
  look_up(ledger->peer_name, "ws2_32", "getpeername");
}

std::map<SOCKET, OpenSocket>& open_sockets() { return ledger->sockets; }

OpenSocket* find_socket(SOCKET socket) {
  const auto found = ledger->sockets.find(socket);
  return found != ledger->sockets.end() ? &found->second : nullptr;
}

long long serial_of(SOCKET socket) {
  const OpenSocket* found = find_socket(socket);
  return found != nullptr ? found->serial : 0;
}

void add_socket(SOCKET socket) { ledger->sockets[socket] = {.serial = ++ledger->serials}; }

long long sockets_made() { return ledger->serials; }

std::set<DWORD>& readers() { return ledger->readers; }

void note_client(SOCKET socket) {
  sockaddr_in peer{};
  int size = sizeof peer;
  ledger->peer_name(socket, reinterpret_cast<sockaddr*>(&peer), &size);
  const long long address = ::ntohl(peer.sin_addr.s_addr);
  note("client", serial_of(socket), address << 16 | ::ntohs(peer.sin_port), "%s", "");
}

Operation& begin_flight(Operation operation) {
  if (const Operation* earlier = find_flight(operation.overlapped)) {
    fault(earlier->succeeded_at_once && earlier->kind == operation.kind ? "packet_not_awaited"
                                                                        : "overlapped_reused",
          "It started " + operation.name() + " with the OVERLAPPED of " + earlier->name() +
              ", whose packet it has not yet taken from the port.",
          operation.on.serial);
  }
  DWORD flags = 0;
  HANDLE event = operation.overlapped->hEvent;
  if (event != nullptr && !::GetHandleInformation(event, &flags)) {
    fault("overlapped_not_zeroed",
          "It started " + operation.name() + " with an OVERLAPPED whose hEvent is not a handle.");
  }
  Operation& kept = ledger->flights.emplace(operation.overlapped, operation).first->second;
  lend(kept.overlapped, {.size = sizeof(OVERLAPPED), .operation = &kept, .is_overlapped = true});
  for (const WSABUF& each : kept.buffers) {
    if (each.len > 0) {
      lend(each.buf, {.size = each.len, .operation = &kept, .is_overlapped = false});
    }
    if (kept.kind == Kind::kSend) {
      kept.bytes.append(each.buf, each.len);
    }
  }
  if (settings.strict_memory) {
    kept.seal = kept.overlapped->OffsetHigh += kSeal;
  }
  if (kept.stall != kNone) {
    ledger->stalled.push_back(&kept);
  }
  return kept;
}

Operation* find_flight(OVERLAPPED* overlapped) {
  const auto found = ledger->flights.find(overlapped);
  return found != ledger->flights.end() ? &found->second : nullptr;
}

void end_flight(const Operation& operation) {
  if (settings.strict_memory && operation.kind == Kind::kSend && !is_unchanged(operation)) {
    fault("send_buffer_changed",
          "The bytes of " + operation.name() + " had changed by the time that it took the packet.",
          operation.on.serial);
  }
  if (settings.strict_memory) {
    if (operation.overlapped->OffsetHigh != operation.seal) {
      fault(
          "overlapped_changed",
          "It had written to the OVERLAPPED of " + operation.name() + " while that was in flight.",
          operation.on.serial);
    }
    operation.overlapped->OffsetHigh -= kSeal;
  }
  take_back(operation.overlapped, operation);
  for (const WSABUF& each : operation.buffers) {
    take_back(each.buf, operation);
  }
  std::erase_if(ledger->locals, [&](Local each) { return each.region.operation == &operation; });
  OVERLAPPED* const key = operation.overlapped;
  ledger->flights.erase(key);
}

void complete(Operation& operation, LONG status) {
  const SIZE_T bytes = status == 0 ? operation.size() : 0;
  operation.overlapped->Internal = static_cast<DWORD>(status);
  operation.overlapped->InternalHigh = bytes;
  ledger->set_completion(operation.on.port, operation.on.key, operation.overlapped, status, bytes);
}

bool holds_back(Operation& done) {
  if (done.kind == Kind::kReceive) {
    std::erase_if(ledger->overtaken, [&](Operation* send) {
      if (send->on.serial != done.on.serial) {
        return false;
      }
      complete(*send, 0);
      return true;
    });
  }
  const auto is_its_receive = [&](const auto& each) {
    return each.second.kind == Kind::kReceive && each.second.on.serial == done.on.serial;
  };
  if (std::exchange(done.is_late, false) && std::ranges::any_of(ledger->flights, is_its_receive)) {
    ledger->overtaken.push_back(&done);
    return true;
  }
  return false;
}

void release_sends() {
  std::erase_if(ledger->stalled, [](Operation* each) {
    if (each->kind != Kind::kSend) {
      return false;
    }
    complete(*each, 0);
    return true;
  });
}

bool cancel_stalled(SOCKET socket, OVERLAPPED* overlapped) {
  bool found = false;
  std::erase_if(ledger->stalled, [&](Operation* each) {
    if (each->on.serial != serial_of(socket) ||
        (overlapped != nullptr && overlapped != each->overlapped)) {
      return false;
    }
    found = true;
    if (each->stall == kStallPastCancel) {
      return false;
    }
    complete(*each, each->stall == kStallThenSucceed ? 0 : kCancelled);
    return true;
  });
  return found;
}

bool may_free(void* block, std::size_t size) {
  const auto start = reinterpret_cast<DWORD64>(block);
  const auto first = ledger->regions.lower_bound(start);
  const auto last = ledger->regions.lower_bound(start + size);
  for (auto each = first; each != last; ++each) {
    const Region& region = each->second;
    if (settings.strict_memory) {
      fault(region.is_overlapped || region.operation->kind != Kind::kSend ? "freed_in_flight"
                                                                          : "send_buffer_freed",
            "It freed " + region.name() + ", which is still in flight.",
            region.operation->on.serial);
    }
    region.operation->orphaned |= region.is_overlapped;
  }
  return first == last;
}

void expect_live_stack() {
  const auto stack = frames();
  for (const Local& each : ledger->locals) {
    const bool is_whole = stack.back().code == 0;
    if (each.thread == ::GetCurrentThreadId() && is_whole &&
        !std::ranges::contains(stack, each.caller)) {
      fault("local_in_flight", "It waited while " + each.region.name() +
                                   " was in the stack frame of a function that had returned.");
    }
  }
}

}  // namespace course::wine
