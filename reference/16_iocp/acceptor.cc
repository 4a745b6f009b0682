#include "acceptor.h"

#include <utility>

#include "labs/common/windows/error.h"

namespace course {

Acceptor::Acceptor(Socket listener, Port& port, ULONG_PTR key) : listener_(std::move(listener)) {
  // SOLUTION task 2
  GUID name = WSAID_ACCEPTEX;
  DWORD size = 0;
  if (::WSAIoctl(listener_.get(), SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof name,
                 static_cast<void*>(&accept_ex_), sizeof accept_ex_, &size, nullptr,
                 nullptr) != 0) {
    throw_error("WSAIoctl", ::WSAGetLastError());
  }
  port.attach(listener_.get(), key);
  request();
  // END SOLUTION
}

// Makes a socket for the next client, and starts an accept into it.
void Acceptor::request() {
  // SOLUTION task 2
  for (;;) {
    newcomer_ =
        Socket(::WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, nullptr, 0, WSA_FLAG_OVERLAPPED));
    if (!newcomer_) {
      return;  // Trying again now would spin. Clients wait in the listen queue until resume().
    }
    overlapped_ = {};
    DWORD received = 0;
    // With no room for data, it completes as soon as a client connects, even a silent one.
    if (accept_ex_(listener_.get(), newcomer_.get(), addresses_.data(), 0, kAddressBytes,
                   kAddressBytes, &received, &overlapped_)) {
      return;
    }
    const int error = ::WSAGetLastError();
    if (error == WSA_IO_PENDING) {
      return;
    }
    if (error != WSAECONNRESET) {
      throw_error("AcceptEx", error);
    }
    newcomer_.close();  // It may be the last socket that Windows will give.
  }
  // END SOLUTION
}

Socket Acceptor::on_completion(const Completion& done) {
  // SOLUTION task 2
  Socket client = std::move(newcomer_);
  const SOCKET listener = listener_.get();
  if (done.error != 0 ||
      ::setsockopt(client.get(), SOL_SOCKET, SO_UPDATE_ACCEPT_CONTEXT,
                   reinterpret_cast<const char*>(&listener), sizeof listener) != 0) {
    client.close();
  }
  request();
  return client;
  // END SOLUTION
}

void Acceptor::resume() {
  // SOLUTION task 2
  if (!newcomer_) {
    request();
  }
  // END SOLUTION
}

}  // namespace course
