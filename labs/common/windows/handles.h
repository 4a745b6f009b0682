#pragma once

#include <utility>

#include "labs/common/windows/api.h"

namespace course {

// Owns one socket, as Fd owns a descriptor. An empty Socket owns nothing, and is false in an `if`.
class Socket {
 public:
  Socket() = default;
  explicit Socket(SOCKET socket) : socket_(socket) {}  // INVALID_SOCKET makes an empty one.
  Socket(Socket&& other) noexcept : socket_(std::exchange(other.socket_, INVALID_SOCKET)) {}
  Socket& operator=(Socket&& other) noexcept {
    if (this != &other) {
      close();
      socket_ = std::exchange(other.socket_, INVALID_SOCKET);
    }
    return *this;
  }
  ~Socket() { close(); }

  [[nodiscard]] SOCKET get() const { return socket_; }
  explicit operator bool() const { return socket_ != INVALID_SOCKET; }

  // Calls closesocket() now, and leaves this Socket empty. It does nothing to an empty one.
  void close() {
    if (*this) {
      ::closesocket(std::exchange(socket_, INVALID_SOCKET));
    }
  }

 private:
  SOCKET socket_ = INVALID_SOCKET;
};

// A socket is a kind of handle, but has another type. Calls that take any handle need this cast.
inline HANDLE as_handle(SOCKET socket) {
  return reinterpret_cast<HANDLE>(socket);  // NOLINT(performance-no-int-to-ptr)
}

// Owns any other handle, such as a completion port's. A null pointer makes an empty one.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (*this) {
      ::CloseHandle(handle_);
    }
  }

  [[nodiscard]] HANDLE get() const { return handle_; }
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  HANDLE handle_ = nullptr;
};

}  // namespace course
