#pragma once

// This folder is the grader's half of a Windows program. You do not need to read it.
//
// strace would show only Wine's calls to Linux. But a Windows program calls each function of a DLL
// through a table, its imports. So the grader puts functions of its own in that table.

#include "labs/common/windows/api.h"

namespace course::wine {

// Puts `hook` in the table, if the program imports `name`. Returns the DLL's own function.
void* replace_import(const char* library, const char* name, void* hook);

// The function that a hook stands in front of.
template <auto Hook>
inline decltype(Hook) real = nullptr;

template <auto Hook>
void divert(const char* library, const char* name) {
  real<Hook> = reinterpret_cast<decltype(Hook)>(
      replace_import(library, name, reinterpret_cast<void*>(Hook)));
}

void divert_heap();
void divert_ports();
void divert_sockets();
void divert_operations();

}  // namespace course::wine
