#pragma once

#include <sys/select.h>

namespace course {

// The descriptors to watch in one call of select(), and then the result of that call. select()
// overwrites the sets with its result, so each iteration of the loop makes a new SelectSet.
class SelectSet {
 public:
  // True if an fd_set has a bit for this descriptor.
  static bool fits(int fd);

  // Adds `fd` to the descriptors to watch. Throws std::out_of_range if fits(fd) is false.
  void watch_read(int fd);
  void watch_write(int fd);

  // Sleeps until a watched descriptor is ready. If a signal interrupts the sleep, it returns, and
  // no descriptor is reported as ready.
  void wait();

  // The result, after wait(). False for a descriptor that was not watched, or does not fit.
  [[nodiscard]] bool readable(int fd) const;
  [[nodiscard]] bool writable(int fd) const;

 private:
  // You may change the private part.
  fd_set reads_{};
  fd_set writes_{};
  int highest_ = -1;
};

}  // namespace course
