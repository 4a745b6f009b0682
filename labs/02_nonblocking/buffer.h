#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace course {

// A queue of bytes: in at the back, out at the front. Its memory follows the most that it has held
// at once, and not how much has passed through it.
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
  // The private part is yours to change.
  //
  //   storage_:  [ consumed | held ............ ]
  //              0          front_              storage_.size()
  std::string storage_;
  std::size_t front_ = 0;
};

}  // namespace course
