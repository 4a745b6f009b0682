// The calls that make, set up and close a socket, and those that ask whether it is ready.

#include <span>

#include "labs/common/wine/imports.h"
#include "labs/common/wine/journal.h"
#include "labs/common/wine/ledger.h"

namespace course::wine {
namespace {

// Wine keeps each socket in two processes, and needs descriptors of its own. So the limit that a
// check sets is kept here, and not by Linux.
SOCKET make_socket(const char* call, auto make) {
  const Lock lock;
  if (open_sockets().size() >= settings.sockets || take(shared->socket) != kNone) {
    const int error = sockets_made() % 2 == 0 ? WSAENOBUFS : WSAEMFILE;
    note("no_socket", 0, error, "%s → %s", call, error_text(error).data());
    ::WSASetLastError(error);
    return INVALID_SOCKET;
  }
  const SOCKET made = make();
  if (made != INVALID_SOCKET) {
    add_socket(made);
    note("open", serial_of(made), 0, "%s → %llu", call, made);
  }
  return made;
}

SOCKET WINAPI hook_socket(int family, int type, int protocol) {
  return make_socket("socket", [&] { return real<hook_socket>(family, type, protocol); });
}

template <class Info>
SOCKET WINAPI hook_wsa_socket(int family, int type, int protocol, Info* info, GROUP group,
                              DWORD flags) {
  return make_socket("WSASocket", [&] {
    return real<hook_wsa_socket<Info>>(family, type, protocol, info, group, flags);
  });
}

SOCKET WINAPI hook_accept(SOCKET listener, sockaddr* address, int* size) {
  note("enter", 0, 0, "accept(%llu)", listener);
  const SOCKET made = real<hook_accept>(listener, address, size);
  const Lock lock;
  if (made == INVALID_SOCKET) {
    note("direct_accept", 0, -::WSAGetLastError(), "accept(%llu) → %s", listener,
         error_text(::WSAGetLastError()).data());
  } else {
    add_socket(made);
    note("direct_accept", serial_of(made), 0, "accept(%llu) → %llu", listener, made);
    note_client(made);
  }
  return made;
}

int WINAPI hook_listen(SOCKET socket, int backlog) {
  const Lock lock;
  if (OpenSocket* found = find_socket(socket)) {
    found->listens = true;
  }
  return real<hook_listen>(socket, backlog);
}

int WINAPI hook_set_option(SOCKET socket, int level, int name, const char* value, int size) {
  const Lock lock;
  if (level == SOL_SOCKET && name == SO_UPDATE_ACCEPT_CONTEXT) {
    // Wine takes any value. Windows wants the listening socket.
    const OpenSocket* listener = value != nullptr && size >= static_cast<int>(sizeof(SOCKET))
                                     ? find_socket(*reinterpret_cast<const SOCKET*>(value))
                                     : nullptr;
    OpenSocket* found = find_socket(socket);
    const bool is_right = found != nullptr && listener != nullptr && listener->listens;
    if (is_right && take(shared->option) != kNone) {
      note("refused", found->serial, WSAENOTCONN,
           "setsockopt(%llu, SO_UPDATE_ACCEPT_CONTEXT) → WSAENOTCONN (injected)", socket);
      ::WSASetLastError(WSAENOTCONN);
      return SOCKET_ERROR;
    }
    note(is_right ? "option" : "refused", serial_of(socket), WSAEINVAL,
         "setsockopt(%llu, SO_UPDATE_ACCEPT_CONTEXT) → %s", socket, is_right ? "0" : "WSAEINVAL");
    if (!is_right) {
      ::WSASetLastError(WSAEINVAL);
      return SOCKET_ERROR;
    }
    found->lacks_context = false;
  }
  return real<hook_set_option>(socket, level, name, value, size);
}

// Wine answers even without SO_UPDATE_ACCEPT_CONTEXT. AcceptEx's documentation requires it.
int WINAPI hook_peer_name(SOCKET socket, sockaddr* address, int* size) {
  const Lock lock;
  if (const OpenSocket* found = find_socket(socket); found != nullptr && found->lacks_context) {
    note("no_context", found->serial, WSAENOTCONN, "getpeername(%llu) → WSAENOTCONN", socket);
    ::WSASetLastError(WSAENOTCONN);
    return SOCKET_ERROR;
  }
  if (take(shared->peer) != kNone) {
    note("no_peer", serial_of(socket), WSAENOTCONN, "getpeername(%llu) → WSAENOTCONN (injected)",
         socket);
    ::WSASetLastError(WSAENOTCONN);
    return SOCKET_ERROR;
  }
  return real<hook_peer_name>(socket, address, size);
}

int WINAPI hook_close(SOCKET socket) {
  const Lock lock;
  if (find_socket(socket) == nullptr && socket != INVALID_SOCKET && settings.strict_memory) {
    fault("closed_twice", "It closed socket " + std::to_string(socket) + ", which was not open.");
  }
  note("close", serial_of(socket), 0, "closesocket(%lld)", static_cast<long long>(socket));
  cancel_stalled(socket, nullptr);
  open_sockets().erase(socket);
  ::WSASetLastError(0);  // Any call may lose an earlier call's error, so this one always does.
  return real<hook_close>(socket);
}

BOOL WINAPI hook_cancel_ex(HANDLE file, OVERLAPPED* overlapped) {
  const Lock lock;
  const auto socket = reinterpret_cast<SOCKET>(file);
  note("cancel", serial_of(socket), 0, "CancelIoEx(%lld)", static_cast<long long>(socket));
  const bool had_stalled = cancel_stalled(socket, overlapped);
  return real<hook_cancel_ex>(file, overlapped) || had_stalled;
}

BOOL WINAPI hook_cancel(HANDLE file) {
  const Lock lock;
  const auto socket = reinterpret_cast<SOCKET>(file);
  note("cancel", serial_of(socket), 0, "CancelIo(%lld)", static_cast<long long>(socket));
  cancel_stalled(socket, nullptr);
  return real<hook_cancel>(file);
}

bool is_a_client(SOCKET socket) {
  const Lock lock;
  const OpenSocket* found = find_socket(socket);
  return found != nullptr && !found->listens;
}

int WINAPI hook_select(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                       const timeval* timeout) {
  int clients = 0;
  for (const fd_set* set : {reads, writes}) {
    for (u_int i = 0; set != nullptr && i < set->fd_count; ++i) {
      clients += is_a_client(static_cast<const SOCKET*>(set->fd_array)[i]);
    }
  }
  note("readiness", 0, clients, "select(%d clients)", clients);
  return real<hook_select>(count, reads, writes, errors, timeout);
}

int WINAPI hook_poll(WSAPOLLFD* sockets, ULONG count, int timeout) {
  int clients = 0;
  for (const WSAPOLLFD& each : std::span(sockets, count)) {
    clients += is_a_client(each.fd);
  }
  note("readiness", 0, clients, "WSAPoll(%d clients)", clients);
  return real<hook_poll>(sockets, count, timeout);
}

int WINAPI hook_event_select(SOCKET socket, WSAEVENT event, long events) {
  note("readiness", 0, events != 0 && is_a_client(socket), "WSAEventSelect(%llu)", socket);
  return real<hook_event_select>(socket, event, events);
}

// A disk that takes as long as the check likes.
HANDLE WINAPI hook_open(const char* name, DWORD access, DWORD sharing,
                        SECURITY_ATTRIBUTES* security, DWORD creation, DWORD flags, HANDLE model) {
  {
    const Lock lock;
    readers().insert(::GetCurrentThreadId());
  }
  const bool is_held = ::InterlockedCompareExchange(&shared->open, kHolding, kStall) == kStall;
  note("enter", 0, is_held, "CreateFileA%s", is_held ? " (which the check holds up)" : "");
  while (is_held && shared->open == kHolding) {
    ::Sleep(5);
  }
  HANDLE file = real<hook_open>(name, access, sharing, security, creation, flags, model);
  note("file", 0, 0, "CreateFileA → %s", file == INVALID_HANDLE_VALUE ? "failed" : "opened");
  return file;
}

}  // namespace

void divert_sockets() {
  divert<hook_socket>("ws2_32", "socket");
  divert<hook_wsa_socket<WSAPROTOCOL_INFOA>>("ws2_32", "WSASocketA");
  divert<hook_wsa_socket<WSAPROTOCOL_INFOW>>("ws2_32", "WSASocketW");
  divert<hook_accept>("ws2_32", "accept");
  divert<hook_listen>("ws2_32", "listen");
  divert<hook_set_option>("ws2_32", "setsockopt");
  divert<hook_peer_name>("ws2_32", "getpeername");
  divert<hook_close>("ws2_32", "closesocket");
  divert<hook_cancel_ex>("kernel32", "CancelIoEx");
  divert<hook_cancel>("kernel32", "CancelIo");
  divert<hook_select>("ws2_32", "select");
  divert<hook_poll>("ws2_32", "WSAPoll");
  divert<hook_event_select>("ws2_32", "WSAEventSelect");
  divert<hook_open>("kernel32", "CreateFileA");
}

}  // namespace course::wine
