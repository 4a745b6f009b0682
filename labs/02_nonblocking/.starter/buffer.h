#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace course {

// A queue of bytes: they are added at the back, and removed from the front. The memory that it uses
// depends on the most bytes it has held at one time, not on the total that has passed through.
class Buffer {
 public:
  void append(std::string_view bytes);

  // All the queued bytes, oldest first. The view is valid until the next append() or consume().
  [[nodiscard]] std::string_view bytes() const;

  // Removes the oldest `count` bytes. `count` is at most size().
  void consume(std::size_t count);

  [[nodiscard]] std::size_t size() const { return bytes().size(); }
  [[nodiscard]] bool empty() const { return bytes().empty(); }

 private:
  // You may change the private part.
  //
  //   storage_:  [ consumed | held ............ ]
  //              0          front_              storage_.size()
  std::string storage_;
  std::size_t front_ = 0;
};

}  // namespace course
