// MinGW has no AddressSanitizer. These see every block that `new` and malloc() give and take back.

#include <malloc.h>

#include <algorithm>
#include <cstring>

#include "labs/common/wine/imports.h"
#include "labs/common/wine/journal.h"
#include "labs/common/wine/ledger.h"

namespace course::wine {
namespace {

// So that memory which is read too early or too late is the same on every run, and is no pointer.
constexpr int kFresh = 0xCD, kFreed = 0xDD;
constexpr std::size_t kMaxFilled = 1 << 16;

void count(LONG64 bytes) { shared->heap_bytes = shared->heap_bytes + bytes; }

void* hook_malloc(std::size_t size) {
  const Lock lock;
  void* block = real<hook_malloc>(size);
  if (block != nullptr && !lock.is_nested()) {
    count(static_cast<LONG64>(::_msize(block)));
    std::memset(block, kFresh, std::min(size, kMaxFilled));
  }
  return block;
}

void* hook_calloc(std::size_t items, std::size_t size) {
  const Lock lock;
  void* block = real<hook_calloc>(items, size);
  if (block != nullptr && !lock.is_nested()) {
    count(static_cast<LONG64>(::_msize(block)));
  }
  return block;
}

void hook_free(void* block) {
  const Lock lock;
  if (block != nullptr && !lock.is_nested()) {
    const std::size_t size = ::_msize(block);
    if (size == static_cast<std::size_t>(-1)) {
      fault("bad_free", "It freed memory that it had already freed, or had never allocated.");
    }
    count(-static_cast<LONG64>(size));
    if (!may_free(block, size)) {
      return;
    }
    std::memset(block, kFreed, std::min(size, kMaxFilled));
  }
  real<hook_free>(block);
}

// It always moves the block, as it may at any time.
void* hook_realloc(void* block, std::size_t size) {
  void* moved = hook_malloc(size);
  if (block != nullptr && moved != nullptr) {
    std::memcpy(moved, block, std::min(size, ::_msize(block)));
    hook_free(block);
  }
  return moved;
}

BOOL WINAPI hook_heap_free(HANDLE heap, DWORD flags, void* block) {
  const Lock lock;
  if (block != nullptr && !may_free(block, ::HeapSize(heap, 0, block))) {
    return TRUE;
  }
  return real<hook_heap_free>(heap, flags, block);
}

}  // namespace

void divert_heap() {
  divert<hook_malloc>("ucrtbase", "malloc");
  divert<hook_calloc>("ucrtbase", "calloc");
  divert<hook_free>("ucrtbase", "free");
  divert<hook_realloc>("ucrtbase", "realloc");
  divert<hook_heap_free>("kernel32", "HeapFree");
}

}  // namespace course::wine
