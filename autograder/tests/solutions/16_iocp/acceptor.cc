#include "acceptor.h"

#include <utility>

#include "labs/common/windows/error.h"

namespace course {

Acceptor::Acceptor(Socket listener, Port& port, ULONG_PTR key) : listener_(std::move(listener)) {
  GUID id = WSAID_ACCEPTEX;
  DWORD count = 0;
  if (::WSAIoctl(listener_.get(), SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id,
                 static_cast<void*>(&accept_ex_), sizeof accept_ex_, &count, nullptr,
                 nullptr) != 0) {
    throw_error("WSAIoctl", ::WSAGetLastError());
  }
  port.attach(listener_.get(), key);
  resume();
}

// Starts an accept in this slot. Returns false if Windows has no socket for it.
bool Acceptor::request(Slot& slot) {
  for (;;) {
    slot = Slot{};
    slot.newcomer = Socket(::socket(AF_INET, SOCK_STREAM, 0));  // overlapped by default
    if (!slot.newcomer) {
      return false;
    }
    DWORD count = 0;
    if (accept_ex_(listener_.get(), slot.newcomer.get(), slot.addresses.data(), 0, kAddressBytes,
                   kAddressBytes, &count, &slot)) {
      return true;
    }
    const int error = ::WSAGetLastError();
    if (error == WSA_IO_PENDING) {
      return true;
    }
    if (error != WSAECONNRESET) {
      throw_error("AcceptEx", error);
    }
  }
}

Socket Acceptor::on_completion(const Completion& done) {
  Socket client = std::move(static_cast<Slot*>(done.overlapped)->newcomer);
  const SOCKET listener = listener_.get();
  if (done.error != 0 ||
      ::setsockopt(client.get(), SOL_SOCKET, SO_UPDATE_ACCEPT_CONTEXT,
                   reinterpret_cast<const char*>(&listener), sizeof listener) != 0) {
    client.close();
  }
  resume();
  return client;
}

void Acceptor::resume() {
  for (Slot& slot : slots_) {
    if (!slot.newcomer && !request(slot)) {
      return;
    }
  }
}

}  // namespace course
