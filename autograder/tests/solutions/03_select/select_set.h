#pragma once

#include <sys/select.h>

#include <bitset>

namespace course {

// One question to select(), and its answer. select() writes the answer over the question, so each
// turn of the loop makes a new SelectSet.
class SelectSet {
 public:
  // Whether an fd_set has a bit for this descriptor.
  static bool fits(int fd);

  // Adds to the question. Throws std::out_of_range unless fits(fd).
  void watch_read(int fd);
  void watch_write(int fd);

  // Sleeps until something watched is ready. If a signal ends the sleep, nothing is ready.
  void wait();

  // The answer, after wait(). False for a descriptor that was not watched, or does not fit.
  [[nodiscard]] bool readable(int fd) const;
  [[nodiscard]] bool writable(int fd) const;

 private:
  std::bitset<FD_SETSIZE> reads_;
  std::bitset<FD_SETSIZE> writes_;
};

}  // namespace course
