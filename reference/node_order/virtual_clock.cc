// Preloaded into Node, this stops the main thread's monotonic clock. It then moves only when
// the loop would sleep, and when the program asks: access("virtual-clock/5") adds 5 ms.

#include <dlfcn.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// V8's own threads keep the real clock.
bool on_main_thread() { return gettid() == getpid(); }

int real_clock_gettime(clockid_t clock, timespec* time) {
  static auto* const function = real<decltype(clock_gettime)>("clock_gettime");
  return function(clock, time);
}

// It starts just ahead of the real clock, so that it never seems to run backwards.
std::int64_t& virtual_ms() {
  static std::int64_t ms = [] {
    timespec start{};
    real_clock_gettime(CLOCK_MONOTONIC, &start);
    return (start.tv_sec + 1) * 1000;
  }();
  return ms;
}

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if ((clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE) || !on_main_thread()) {
    return real_clock_gettime(clock, time);
  }
  *time = {.tv_sec = virtual_ms() / 1000, .tv_nsec = virtual_ms() % 1000 * 1'000'000};
  return 0;
}

extern "C" int epoll_pwait(int epoll, epoll_event* events, int capacity, int timeout_ms,
                           const sigset_t* mask) {
  static auto* const function = real<decltype(epoll_pwait)>("epoll_pwait");
  if (timeout_ms <= 0 || !on_main_thread()) {
    return function(epoll, events, capacity, timeout_ms, mask);
  }
  const int ready = function(epoll, events, capacity, 0, mask);
  if (ready == 0) {
    virtual_ms() += timeout_ms;
  }
  return ready;
}

extern "C" int access(const char* path, int mode) noexcept {
  static auto* const function = real<decltype(access)>("access");
  constexpr std::string_view kRequest = "virtual-clock/";
  if (!std::string_view(path).starts_with(kRequest)) {
    return function(path, mode);
  }
  virtual_ms() += std::strtoll(path + kRequest.size(), nullptr, 10);
  return 0;
}
