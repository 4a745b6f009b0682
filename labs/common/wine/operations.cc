// The calls that accept, receive and send. An operation's flight begins here.

#include <array>
#include <cstring>
#include <utility>

#include "labs/common/wine/imports.h"
#include "labs/common/wine/journal.h"
#include "labs/common/wine/ledger.h"

namespace course::wine {
namespace {

DWORD error_if(bool failed) { return failed ? ::WSAGetLastError() : 0; }

int as_result(DWORD error) {
  ::WSASetLastError(static_cast<int>(error));
  return error == 0 ? 0 : SOCKET_ERROR;
}

// Whether the operation's result will come as a packet.
bool goes_to_a_port(SOCKET socket, const OVERLAPPED* overlapped) {
  const Lock lock;
  const OpenSocket* found = find_socket(socket);
  if (overlapped == nullptr || found == nullptr || found->port == nullptr) {
    return false;
  }
  DWORD flags = 0;  // An event with its lowest bit set asks for no packet.
  return (reinterpret_cast<ULONG_PTR>(overlapped->hEvent) & 1U) == 0 ||
         !::GetHandleInformation(overlapped->hEvent, &flags);
}

// Each kind of operation gets the errors that Microsoft lists for it, in turn.
DWORD next_error_at_once(Kind kind) {
  constexpr std::array<DWORD, 6> kErrors{WSAECONNRESET, WSAECONNABORTED, WSAENETRESET,
                                         WSAENOBUFS,    WSAENETDOWN,     WSAEWOULDBLOCK};
  static std::array<std::size_t, 3> turns{};
  const std::size_t turn = turns[std::to_underlying(kind)]++;
  return kind == Kind::kAccept ? WSAECONNRESET : kErrors[turn % kErrors.size()];
}

LONG next_status_in_a_packet(Kind kind) {
  constexpr std::array kStatuses{kReset,       kAborted,     kTimedOut,
                                 kUnreachable, kNoResources, kCancelled};
  static std::array<std::size_t, 3> turns{};
  return kStatuses[turns[std::to_underlying(kind)]++ % kStatuses.size()];
}

// `start` gives the operation to Wine. It returns 0 or an error, and so does this.
DWORD fly(Operation wanted, Order order, auto start) {
  OpenSocket& socket = *find_socket(wanted.socket);
  wanted.is_late = order == kOvertake;
  const bool is_hurried = order == kSucceedAtOnce && !socket.skips_port;
  order = order == kOvertake || order == kSucceedAtOnce ? kNone : order;
  wanted.injected = order != kNone;
  socket.is_full |= wanted.injected;
  wanted.on = socket;
  wanted.stall =
      order == kStall || order == kStallThenSucceed || order == kStallPastCancel ? order : kNone;
  Operation& operation = begin_flight(std::move(wanted));
  DWORD error = WSA_IO_PENDING;
  if (order == kNone) {
    error = start(operation);
    error = is_hurried && error == WSA_IO_PENDING ? 0 : error;
  } else if (order == kFailAtOnce) {
    error = next_error_at_once(operation.kind);
  } else {
    operation.overlapped->Internal = STATUS_PENDING;
  }
  const bool is_shielded = order == kNone && !settings.strict_results;
  if (order == kFailLater ||
      (is_shielded && (error == WSAECONNRESET || error == WSAECONNABORTED))) {
    complete(operation, order == kFailLater ? next_status_in_a_packet(operation.kind) : kReset);
    error = WSA_IO_PENDING;
  } else if (is_shielded && error == 0 && !operation.on.skips_port) {
    error = WSA_IO_PENDING;
  }

  const bool has_begun = error == 0 || error == WSA_IO_PENDING;
  const std::string event = has_begun ? std::string("start_") + operation.word() : "refused";
  const std::string what = operation.kind == Kind::kAccept
                               ? "into " + std::to_string(operation.newcomer)
                               : std::to_string(operation.size()) + " bytes";
  note(event.c_str(), operation.on.serial, has_begun ? operation.size() : error,
       "%s(%llu, %s) → %s%s", operation.call(), operation.socket, what.c_str(),
       error == 0 ? "done at once" : error_text(error).data(),
       order == kFailAtOnce       ? " (injected)"
       : operation.stall != kNone ? " (held up)"
                                  : "");
  operation.succeeded_at_once = error == 0;
  if (error == 0 && operation.on.skips_port) {
    note((std::string("done_") + operation.word()).c_str(), operation.on.serial,
         static_cast<long long>(operation.overlapped->InternalHigh), "%s", "");
    if (operation.kind == Kind::kAccept) {
      note_client(operation.newcomer);
    }
  }
  if (!has_begun || (error == 0 && operation.on.skips_port)) {
    end_flight(operation);
  }
  return error;
}

// A call whose result does not come as a packet. `make` returns a count, or SOCKET_ERROR.
int directly(const char* event, const char* call, SOCKET socket, bool is_overlapped, auto make) {
  long long serial = 0;
  {
    const Lock lock;
    serial = serial_of(socket);
  }
  const auto number = static_cast<long long>(socket);
  note("enter", serial, 0, "%s(%lld)", call, number);
  const int result = make();
  const DWORD error = error_if(result == SOCKET_ERROR);
  if (is_overlapped && serial != 0) {
    event = "unattached";
  }
  if (error != 0) {
    note(event, serial, -static_cast<long long>(error), "%s(%lld) → %s", call, number,
         error_text(error).data());
  } else {
    note(event, serial, result, "%s(%lld) → %d bytes", call, number, result);
  }
  return result;
}

bool is_full(SOCKET socket) {
  const Lock lock;
  const OpenSocket* found = find_socket(socket);
  return found != nullptr && found->is_full;
}

// A server may try a nonblocking send first. If the check has plans for the send, it finds no room.
int send_directly(const char* call, SOCKET socket, bool is_overlapped, auto make) {
  return directly("direct_send", call, socket, is_overlapped, [&] {
    if ((shared->send != kNone || is_full(socket)) && !is_overlapped) {
      return as_result(WSAEWOULDBLOCK);
    }
    return make();
  });
}

int count_of(int result, const DWORD* count) {
  return result == 0 && count != nullptr ? static_cast<int>(*count) : result;
}

int WINAPI hook_wsa_receive(SOCKET socket, WSABUF* buffers, DWORD count, DWORD* received,
                            DWORD* flags, OVERLAPPED* overlapped,
                            LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  const auto call = [&] {
    return real<hook_wsa_receive>(socket, buffers, count, received, flags, overlapped, routine);
  };
  if (routine != nullptr || !goes_to_a_port(socket, overlapped)) {
    const int result = directly("direct_receive", "WSARecv", socket, overlapped != nullptr,
                                [&] { return count_of(call(), received); });
    return result == SOCKET_ERROR ? result : 0;
  }
  const Lock lock;
  return as_result(fly({Kind::kReceive, socket, overlapped, {buffers, buffers + count}},
                       take(shared->receive), [&](Operation&) { return error_if(call() != 0); }));
}

int WINAPI hook_wsa_send(SOCKET socket, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags,
                         OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  const auto call = [&](WSABUF* from, DWORD pieces) {
    return real<hook_wsa_send>(socket, from, pieces, sent, flags, overlapped, routine);
  };
  if (routine != nullptr || !goes_to_a_port(socket, overlapped)) {
    const int result = send_directly("WSASend", socket, overlapped != nullptr,
                                     [&] { return count_of(call(buffers, count), sent); });
    return result == SOCKET_ERROR ? result : 0;
  }
  const Lock lock;
  Order order = take(shared->send);
  if (order == kNone && is_full(socket)) {
    order = kStall;
  }
  return as_result(fly({Kind::kSend, socket, overlapped, {buffers, buffers + count}}, order,
                       [&](Operation& send) {
                         WSABUF copy{static_cast<ULONG>(send.bytes.size()), send.bytes.data()};
                         return error_if(call(&copy, 1) != 0);
                       }));
}

int WINAPI hook_receive(SOCKET socket, char* data, int size, int flags) {
  return directly("direct_receive", "recv", socket, false,
                  [&] { return real<hook_receive>(socket, data, size, flags); });
}

int WINAPI hook_send(SOCKET socket, const char* data, int size, int flags) {
  return send_directly("send", socket, false,
                       [&] { return real<hook_send>(socket, data, size, flags); });
}

BOOL WINAPI hook_read_file(HANDLE file, void* data, DWORD size, DWORD* count,
                           OVERLAPPED* overlapped) {
  const auto socket = reinterpret_cast<SOCKET>(file);
  if (!goes_to_a_port(socket, overlapped)) {
    return real<hook_read_file>(file, data, size, count, overlapped);
  }
  WSABUF buffer{size, static_cast<char*>(data)};
  DWORD flags = 0;
  return hook_wsa_receive(socket, &buffer, 1, count, &flags, overlapped, nullptr) == 0;
}

BOOL WINAPI hook_write_file(HANDLE file, const void* data, DWORD size, DWORD* count,
                            OVERLAPPED* overlapped) {
  const auto socket = reinterpret_cast<SOCKET>(file);
  if (!goes_to_a_port(socket, overlapped)) {
    return real<hook_write_file>(file, data, size, count, overlapped);
  }
  WSABUF buffer{size, static_cast<char*>(const_cast<void*>(data))};
  return hook_wsa_send(socket, &buffer, 1, count, 0, overlapped, nullptr) == 0;
}

BOOL WINAPI hook_accept_ex(SOCKET listener, SOCKET newcomer, void* buffer, DWORD data, DWORD local,
                           DWORD remote, DWORD* received, OVERLAPPED* overlapped) {
  const auto call = [&] {
    return real<hook_accept_ex>(listener, newcomer, buffer, data, local, remote, received,
                                overlapped);
  };
  if (!goes_to_a_port(listener, overlapped)) {
    {
      const Lock lock;
      if (OpenSocket* found = find_socket(listener)) {
        found->accepts_unattached = true;
      }
    }
    return directly("direct_accept", "AcceptEx", listener, true,
                    [&] { return call() ? 0 : SOCKET_ERROR; }) == 0;
  }
  const Lock lock;
  if (!find_socket(listener)->listens) {  // Wine would leave the accept in flight.
    note("refused", 0, WSAEINVAL, "AcceptEx(%llu) → WSAEINVAL", listener);
    return as_result(WSAEINVAL) == 0;
  }
  constexpr DWORD kLeast = sizeof(sockaddr_in) + 16;
  if (buffer == nullptr || local < kLeast || remote < kLeast) {  // Wine takes less than Windows.
    fault("no_room_for_addresses", "It gave AcceptEx no buffer, or under 32 bytes for an address.");
  }
  if (data > 0) {
    note("accept_with_data", 0, data, "%s", "");
  }
  const WSABUF whole{data + local + remote, static_cast<char*>(buffer)};
  return as_result(fly({Kind::kAccept, listener, overlapped, {whole}, newcomer},
                       take(shared->accept), [&](Operation&) { return error_if(!call()); })) == 0;
}

// The documented way to AcceptEx is to ask a socket for its address.
int WINAPI hook_ioctl(SOCKET socket, DWORD code, void* in, DWORD in_size, void* out, DWORD out_size,
                      DWORD* count, OVERLAPPED* overlapped,
                      LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  const int result =
      real<hook_ioctl>(socket, code, in, in_size, out, out_size, count, overlapped, routine);
  const GUID accept_ex = WSAID_ACCEPTEX;
  if (result == 0 && code == SIO_GET_EXTENSION_FUNCTION_POINTER &&
      std::memcmp(in, &accept_ex, sizeof accept_ex) == 0) {
    real<hook_accept_ex> = std::exchange(*static_cast<LPFN_ACCEPTEX*>(out), hook_accept_ex);
  }
  return result;
}

}  // namespace

void divert_operations() {
  divert<hook_wsa_receive>("ws2_32", "WSARecv");
  divert<hook_wsa_send>("ws2_32", "WSASend");
  divert<hook_receive>("ws2_32", "recv");
  divert<hook_send>("ws2_32", "send");
  divert<hook_read_file>("kernel32", "ReadFile");
  divert<hook_write_file>("kernel32", "WriteFile");
  divert<hook_accept_ex>("mswsock", "AcceptEx");
  divert<hook_ioctl>("ws2_32", "WSAIoctl");
}

}  // namespace course::wine
