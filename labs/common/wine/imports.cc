#include "labs/common/wine/imports.h"

#include <cstring>
#include <utility>

#include "labs/common/wine/journal.h"
#include "labs/common/wine/ledger.h"

namespace course::wine {
namespace {

template <class Type>
Type* in_image(ULONGLONG offset) {
  return reinterpret_cast<Type*>(reinterpret_cast<char*>(::GetModuleHandleA(nullptr)) + offset);
}

// Before any of the student's code. Away from the grader it changes nothing.
[[gnu::constructor(101)]] void begin() {
  if (open_journal()) {
    open_ledger();
    divert_ports();
    divert_sockets();
    divert_operations();
    divert_heap();
  }
}

}  // namespace

void* replace_import(const char* library, const char* name, void* hook) {
  const auto* headers = in_image<IMAGE_NT_HEADERS>(in_image<IMAGE_DOS_HEADER>(0)->e_lfanew);
  const auto& table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT];
  for (auto* dll = in_image<IMAGE_IMPORT_DESCRIPTOR>(table.VirtualAddress); dll->Name != 0; ++dll) {
    auto** slot = in_image<void*>(dll->FirstThunk);
    for (auto* each = in_image<ULONGLONG>(dll->OriginalFirstThunk); *each != 0; ++each, ++slot) {
      if (!IMAGE_SNAP_BY_ORDINAL(*each) &&
          std::strcmp(in_image<IMAGE_IMPORT_BY_NAME>(*each)->Name, name) == 0) {
        DWORD before = 0;
        ::VirtualProtect(static_cast<void*>(slot), sizeof *slot, PAGE_READWRITE, &before);
        return std::exchange(*slot, hook);
      }
    }
  }
  return reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleA(library), name));
}

}  // namespace course::wine
