#pragma once

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace course {

// How a given program tells the grader its results. The code under test runs in the same process,
// and can print anything and exit as it likes, so neither is evidence. The grader hands over a file
// with a secret in it, and believes only the lines that come back with that secret.
//
// Define one with [[gnu::init_priority(101)]], so that it takes the secret before other code runs.
class Receipt {
 public:
  Receipt() noexcept {
    if (const char* number = std::getenv("LAB_RECEIPT")) {
      file_ = static_cast<int>(std::strtol(number, nullptr, 10));
      insist(::pread(file_, secret_.data(), secret_.size(), 0));
      insist(::ftruncate(file_, 0));
    }
  }

  // Does nothing in a program that is run by hand.
  void write(std::string_view text) const {
    if (file_ >= 0) {
      const std::string line = std::string(secret_.data(), secret_.size()).append(text) + '\n';
      insist(::write(file_, line.data(), line.size()));
    }
  }

 private:
  static void insist(ssize_t result) noexcept {
    if (result < 0) {
      std::perror("LAB_RECEIPT");
      std::abort();
    }
  }

  int file_ = -1;
  std::array<char, 32> secret_{};
};

}  // namespace course
