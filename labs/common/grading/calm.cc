// Stands in front of epoll's waits in lab 11's server. It does nothing unless LAB_CALM is set.

#include "labs/common/grading/calm.h"

#include <dlfcn.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

namespace {

template <typename... Arguments>
int wait_calmly(const char* name, Arguments... arguments) {
  static const bool wanted = std::getenv("LAB_CALM") != nullptr;
  static auto* const real = reinterpret_cast<int (*)(Arguments...)>(::dlsym(RTLD_NEXT, name));
  static course::grading::Calm calm;
  const int ready = real(arguments...);
  if (wanted && ready > 0) {
    calm.let_others_rest();
  }
  return ready;
}

}  // namespace

extern "C" int epoll_wait(int epoll, void* events, int size, int timeout) {
  return wait_calmly("epoll_wait", epoll, events, size, timeout);
}

extern "C" int epoll_pwait(int epoll, void* events, int size, int timeout, const sigset_t* mask) {
  return wait_calmly("epoll_pwait", epoll, events, size, timeout, mask);
}

extern "C" int epoll_pwait2(int epoll, void* events, int size, const timespec* timeout,
                            const sigset_t* mask) {
  return wait_calmly("epoll_pwait2", epoll, events, size, timeout, mask);
}
