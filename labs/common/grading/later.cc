// Lets the grader move a server's clock forward, so that it need not wait for a deadline.
//
// LAB_LATER names a file. The clock is ahead by one hour for each byte in it. Without that
// variable, and under a sanitizer, which has its own clock_gettime(), nothing changes.

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <cstdlib>
#include <ctime>

namespace {

std::time_t seconds_ahead() {
  static const char* const path = std::getenv("LAB_LATER");
  struct stat file{};
  return path != nullptr && ::stat(path, &file) == 0 ? file.st_size * 3600 : 0;
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// The parameters have other names in glibc's headers.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  static auto* const read = real<int(clockid_t, timespec*)>("clock_gettime");
  const int result = read(clock, now);
  const bool counts_cpu =
      clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  if (result == 0 && !counts_cpu) {
    now->tv_sec += seconds_ahead();
  }
  return result;
}

extern "C" int gettimeofday(timeval* now, void* zone) noexcept {
  static auto* const read = real<int(timeval*, void*)>("gettimeofday");
  const int result = read(now, zone);
  now->tv_sec += seconds_ahead();
  return result;
}

extern "C" std::time_t time(std::time_t* copy) noexcept {
  static auto* const read = real<std::time_t(std::time_t*)>("time");
  const std::time_t now = read(nullptr) + seconds_ahead();
  if (copy != nullptr) {
    *copy = now;
  }
  return now;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
