#pragma once

// Windows's own headers. Winsock's must come first: windows.h would include an older version of it.

#ifndef NOMINMAX
#define NOMINMAX  // Otherwise min and max are macros, which hide std::min and std::max.
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif

// clang-format off
#include <winsock2.h>
#include <mswsock.h>
#include <windows.h>
// clang-format on
