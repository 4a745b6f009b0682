#pragma once

// The tests stand in front of some system calls (see `wrap` in lab.toml). So they can watch those
// calls, and can make rare things happen at an exact moment. Only ask_test.cc includes this.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>

namespace course::testing {

// While one of these exists, it applies to every call that this thread makes.
struct Calls {
  Calls() { current = this; }
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() { current = nullptr; }

  // Is asked before each connect(). If it returns an errno, and not 0, the call fails with that.
  std::function<int(const sockaddr_in&)> before_connect;

  // Each of these runs once, and is given the call's descriptor.
  std::function<void(int)> before_shutdown;
  std::function<void(int)> after_shutdown;

  // One send() or write() on this descriptor takes at most so many bytes.
  int slow_socket = -1;
  std::size_t max_per_send = 0;

  // How often close() was called on a descriptor that was not open.
  int closed_twice = 0;

  static inline thread_local Calls* current = nullptr;
};

namespace wrapped {

inline bool is_slow(int fd) { return Calls::current && Calls::current->slow_socket == fd; }

inline std::size_t allowed(int fd, std::size_t size) {
  return is_slow(fd) ? std::min(size, Calls::current->max_per_send) : size;
}

inline void run_once(std::function<void(int)> Calls::* hook, int fd) {
  if (Calls::current && Calls::current->*hook) {
    const int saved = errno;
    std::exchange(Calls::current->*hook, {})(fd);
    errno = saved;
  }
}

int real_connect(int, const sockaddr*, socklen_t) asm("__real_connect");
int real_shutdown(int, int) asm("__real_shutdown");
int real_close(int) asm("__real_close");
ssize_t real_write(int, const void*, std::size_t) asm("__real_write");
ssize_t real_sendto(int, const void*, std::size_t, int, const sockaddr*,
                    socklen_t) asm("__real_sendto");
ssize_t real_sendmsg(int, const msghdr*, int) asm("__real_sendmsg");

int our_connect(int, const sockaddr*, socklen_t) asm("__wrap_connect");
int our_shutdown(int, int) asm("__wrap_shutdown");
int our_close(int) asm("__wrap_close");
ssize_t our_write(int, const void*, std::size_t) asm("__wrap_write");
ssize_t our_send(int, const void*, std::size_t, int) asm("__wrap_send");
ssize_t our_sendto(int, const void*, std::size_t, int, const sockaddr*,
                   socklen_t) asm("__wrap_sendto");
ssize_t our_sendmsg(int, const msghdr*, int) asm("__wrap_sendmsg");

[[gnu::used]] inline int our_connect(int fd, const sockaddr* address, socklen_t size) {
  const bool is_ipv4 = size >= sizeof(sockaddr_in) && address->sa_family == AF_INET;
  if (is_ipv4 && Calls::current && Calls::current->before_connect) {
    const auto& wanted = *reinterpret_cast<const sockaddr_in*>(address);
    if (const int error = Calls::current->before_connect(wanted)) {
      errno = error;
      return -1;
    }
  }
  return real_connect(fd, address, size);
}

[[gnu::used]] inline int our_shutdown(int fd, int how) {
  run_once(&Calls::before_shutdown, fd);
  const int result = real_shutdown(fd, how);
  run_once(&Calls::after_shutdown, fd);
  return result;
}

[[gnu::used]] inline int our_close(int fd) {
  const int result = real_close(fd);
  if (Calls::current && fd >= 0 && result < 0 && errno == EBADF) {
    ++Calls::current->closed_twice;
  }
  return result;
}

[[gnu::used]] inline ssize_t our_write(int fd, const void* bytes, std::size_t size) {
  return real_write(fd, bytes, allowed(fd, size));
}

[[gnu::used]] inline ssize_t our_sendto(int fd, const void* bytes, std::size_t size, int flags,
                                        const sockaddr* to, socklen_t to_size) {
  return real_sendto(fd, bytes, allowed(fd, size), flags, to, to_size);
}

[[gnu::used]] inline ssize_t our_send(int fd, const void* bytes, std::size_t size, int flags) {
  return our_sendto(fd, bytes, size, flags, nullptr, 0);
}

[[gnu::used]] inline ssize_t our_sendmsg(int fd, const msghdr* message, int flags) {
  for (const iovec& part : std::span(message->msg_iov, message->msg_iovlen)) {
    if (is_slow(fd) && part.iov_len > 0) {
      return our_send(fd, part.iov_base, part.iov_len, flags);
    }
  }
  return real_sendmsg(fd, message, flags);
}

}  // namespace wrapped
}  // namespace course::testing
