#include "buffer.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

void Buffer::append(std::string_view bytes) {
  todo(1);
}

std::string_view Buffer::bytes() const {
  todo(1);
}

void Buffer::consume(std::size_t count) {
  todo(1);
}

}  // namespace course
