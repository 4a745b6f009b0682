#pragma once

#include <malloc.h>

#include <cstddef>

namespace course {

[[gnu::weak]] std::size_t sanitizers_bytes() asm("__sanitizer_get_current_allocated_bytes");

// How much has been allocated and not freed. A sanitizer has an allocator of its own.
inline long bytes_in_use() {
  const struct mallinfo2 heap = ::mallinfo2();
  return static_cast<long>(sanitizers_bytes != nullptr ? sanitizers_bytes()
                                                       : heap.uordblks + heap.hblkhd);
}

}  // namespace course
