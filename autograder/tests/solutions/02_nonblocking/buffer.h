#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace course {

// A queue of bytes: in at the back, out at the front. Its memory follows what it holds now, not
// what has passed through it.
class Buffer {
 public:
  void append(std::string_view bytes);

  // Everything held, oldest first. The view is good until the next append() or consume().
  [[nodiscard]] std::string_view bytes() const;

  // Drops the oldest `count` bytes. `count` is at most size().
  void consume(std::size_t count);

  [[nodiscard]] std::size_t size() const { return bytes().size(); }
  [[nodiscard]] bool empty() const { return bytes().empty(); }

 private:
  [[nodiscard]] std::size_t capacity() const { return ring_.size() / 2; }
  void store(std::string_view bytes);

  // A ring laid out twice, end to end, so that what it holds is contiguous even when it wraps.
  std::vector<char> ring_;
  std::size_t head_ = 0;
  std::size_t held_ = 0;
};

}  // namespace course
