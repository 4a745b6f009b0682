// Shows that a local array which is used across a co_await is part of the frame.

#include <array>
#include <cstdio>

#include "stand_ins.h"

template <std::size_t kSize>
claim::Job job() {
  std::array<char, kSize> chunk{};
  co_await claim::Settled();
  std::fputs(chunk.data(), stdout);
}

int main() {
  job<16>();
  std::printf("with an array of 16 bytes, the frame takes %zu KiB\n",
              claim::last_frame_size / 1024);
  job<16384>();
  std::printf("with an array of 16 KiB, the frame takes %zu KiB\n", claim::last_frame_size / 1024);
  claim::drain();
}
