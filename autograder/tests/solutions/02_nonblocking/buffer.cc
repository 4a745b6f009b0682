#include "buffer.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace course {

void Buffer::append(std::string_view bytes) {
  if (bytes.empty()) {
    return;
  }
  if (held_ + bytes.size() <= capacity()) {
    store(bytes);
    return;
  }
  Buffer larger;
  larger.ring_.resize(2 * std::bit_ceil(held_ + bytes.size()));
  larger.store(this->bytes());
  larger.store(bytes);
  *this = std::move(larger);
}

std::string_view Buffer::bytes() const {
  return ring_.empty() ? std::string_view() : std::string_view(&ring_[head_], held_);
}

void Buffer::consume(std::size_t count) {
  held_ -= count;
  if (held_ == 0) {
    *this = Buffer();
    return;
  }
  head_ = (head_ + count) % capacity();
  if (held_ < capacity() / 8) {
    Buffer smaller;
    smaller.append(bytes());
    *this = std::move(smaller);
  }
}

void Buffer::store(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t tail = (head_ + held_) % capacity();
    const std::string_view piece = bytes.substr(0, capacity() - tail);
    std::ranges::copy(piece, &ring_[tail]);
    std::ranges::copy(piece, &ring_[tail + capacity()]);
    held_ += piece.size();
    bytes.remove_prefix(piece.size());
  }
}

}  // namespace course
