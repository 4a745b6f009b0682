#pragma once

// For this lab's claims: a connection over loopback, whose server's end is attached to a port.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "labs/common/windows/api.h"
#include "labs/common/windows/handles.h"

namespace claim {

inline void require(bool holds) {
  if (!holds) {
    std::fputs("This machine cannot connect over loopback.\n", stderr);
    std::exit(1);
  }
}

inline const char* ending(int error) {
  if (error == 0) {
    return "succeeds at once";
  }
  return error == WSA_IO_PENDING ? "WSA_IO_PENDING" : "fails at once";
}

struct Connection {
  Connection() {
    WSADATA about;
    ::WSAStartup(MAKEWORD(2, 2), &about);
    const course::Socket listener(::socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    int size = sizeof address;
    require(::bind(listener.get(), generic, size) == 0);
    ::listen(listener.get(), 1);
    ::getsockname(listener.get(), generic, &size);
    client = course::Socket(::socket(AF_INET, SOCK_STREAM, 0));
    require(::connect(client.get(), generic, size) == 0);
    server = course::Socket(::accept(listener.get(), nullptr, nullptr));
    port = course::Handle(::CreateIoCompletionPort(course::as_handle(server.get()), nullptr, 1, 0));
  }

  void client_sends(std::string_view text) const {
    ::send(client.get(), text.data(), static_cast<int>(text.size()), 0);
  }

  void client_resets() {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(client.get(), SOL_SOCKET, SO_LINGER, reinterpret_cast<const char*>(&at_once),
                 sizeof at_once);
    client.close();
  }

  // Until what the client has done has reached the server's socket.
  void await_arrival() const {
    WSAPOLLFD watched{.fd = server.get(), .events = POLLRDNORM, .revents = 0};
    ::WSAPoll(&watched, 1, -1);
  }

  // Returns 0 or an error.
  int start_receive(ULONG size) {
    WSABUF into{.len = size, .buf = buffer.data()};
    DWORD none = 0;
    overlapped = {};
    const bool failed =
        ::WSARecv(server.get(), &into, 1, nullptr, &none, &overlapped, nullptr) != 0;
    return failed ? ::WSAGetLastError() : 0;
  }

  int start_send(ULONG size) {
    WSABUF from{.len = size, .buf = buffer.data()};
    overlapped = {};
    const bool failed = ::WSASend(server.get(), &from, 1, nullptr, 0, &overlapped, nullptr) != 0;
    return failed ? ::WSAGetLastError() : 0;
  }

  void show_receive(ULONG size) {
    std::printf("WSARecv of up to %lu bytes -> %s\n", size, ending(start_receive(size)));
  }

  void show_packet(DWORD timeout) const {
    DWORD bytes = 0;
    ULONG_PTR key = 0;
    OVERLAPPED* which = nullptr;
    if (::GetQueuedCompletionStatus(port.get(), &bytes, &key, &which, timeout)) {
      std::printf("The port has a packet: %lu bytes\n", bytes);
    } else {
      std::puts(which != nullptr ? "The port has a packet: an error" : "The port has no packet");
    }
  }

  OVERLAPPED overlapped{};
  std::array<char, 512> buffer{};
  course::Handle port;
  course::Socket client, server;
};

}  // namespace claim
