#include "labs/common/wine/journal.h"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "labs/common/windows/error.h"

namespace course::wine {

Settings settings;

namespace {

constexpr long long kMaxBytes = 64LL << 20;  // A server that spins must not fill the disk.
constexpr UINT kStopped = 70;

CRITICAL_SECTION section;
int depth = 0;
HANDLE file = nullptr;  // null under `./lab run --strace`, which prints to stderr
bool is_quiet = false;
long long written = 0;
decltype(&::WriteFile) write_file = nullptr;
Shared nobodys{};

class Line {
 public:
  void add_list(const char* format, std::va_list arguments) {
    const int count = std::vsnprintf(&text_[size_], text_.size() - size_, format, arguments);
    size_ = std::min(size_ + count, text_.size() - 1);
  }

  // NOLINTNEXTLINE(modernize-avoid-variadic-functions): so that the compiler checks the format
  [[gnu::format(gnu_printf, 2, 3)]] void add(const char* format, ...) {
    std::va_list arguments;
    va_start(arguments, format);
    add_list(format, arguments);
    va_end(arguments);
  }

  // The program is linked at a fixed address, so these are the addresses in its file.
  void add_stack(const std::array<Frame, 32>& stack) {
    const auto base = reinterpret_cast<DWORD64>(::GetModuleHandleA(nullptr));
    for (const Frame& frame : stack) {
      if (frame.code - base < 1U << 28U) {
        add(" %llx", frame.code - 1);
      }
    }
    add("\n");
  }

  void write_to(HANDLE where) const {
    DWORD count = 0;
    write_file(where, text_.data(), size_, &count, nullptr);
    written += count;
  }

 private:
  std::array<char, 1024> text_{};
  std::size_t size_ = 0;
};

std::array<Frame, 32> unwind(CONTEXT context) {
  std::array<Frame, 32> found{};
  for (Frame& frame : found) {
    frame = {.code = context.Rip, .stack = context.Rsp};
    DWORD64 base = 0;
    DWORD64 establisher = 0;
    void* data = nullptr;
    if (auto* function = ::RtlLookupFunctionEntry(context.Rip, &base, nullptr)) {
      ::RtlVirtualUnwind(0, base, context.Rip, function, &context, &data, &establisher, nullptr);
    } else if (&frame == found.data()) {
      // A function with no frame, or a call through a bad pointer. The return address is on top.
      context.Rip = *reinterpret_cast<DWORD64*>(context.Rsp);  // NOLINT(performance-no-int-to-ptr)
      context.Rsp += sizeof(DWORD64);
    } else {
      break;
    }
  }
  return found;
}

[[noreturn]] void stop(const char* cause, const char* seen, const std::array<Frame, 32>& stack,
                       long long socket = 0) {
  Line line;
  if (file != nullptr) {
    line.add("%lu\tfault:%s\t%lld\t0\t%s\t", ::GetCurrentThreadId(), cause, socket, seen);
    line.add_stack(stack);
  } else {
    line.add("%s\n", seen);
  }
  line.write_to(file != nullptr ? file : ::GetStdHandle(STD_ERROR_HANDLE));
  ::TerminateProcess(::GetCurrentProcess(), kStopped);
  std::_Exit(kStopped);
}

LONG WINAPI on_crash(EXCEPTION_POINTERS* crash) {
  const DWORD code = crash->ExceptionRecord->ExceptionCode;
  const char* seen = code == EXCEPTION_ACCESS_VIOLATION ? "It crashed with an access violation."
                     : code == EXCEPTION_STACK_OVERFLOW ? "It crashed with a stack overflow."
                     : code == EXCEPTION_ILLEGAL_INSTRUCTION
                         ? "It crashed on an illegal instruction."
                     : code == EXCEPTION_INT_DIVIDE_BY_ZERO ? "It divided by zero."
                                                            : nullptr;
  if (seen == nullptr) {
    return EXCEPTION_CONTINUE_SEARCH;  // such as a C++ exception
  }
  CONTEXT context = *crash->ContextRecord;
  ++context.Rip;  // Every other address is a return address, and is taken to be one past its line.
  stop("crash", seen, unwind(context));
}

void on_abort(int) { stop("abort", "It aborted.", frames()); }

HANDLE open_file(const char* name, DWORD access) {
  return ::CreateFileA(name, access, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING,
                       FILE_ATTRIBUTE_NORMAL, nullptr);
}

const char* setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

}  // namespace

Shared* shared = &nobodys;

bool open_journal() {
  const char* watcher = std::getenv("LAB_CALLS");
  if (watcher == nullptr) {
    return false;
  }
  ::InitializeCriticalSection(&section);
  write_file = reinterpret_cast<decltype(write_file)>(
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleA("kernel32"), "WriteFile")));
  is_quiet = std::strcmp(watcher, "quiet") == 0;
  if (std::strcmp(watcher, "journal") == 0) {
    file = open_file("C:\\journal", GENERIC_WRITE);
    HANDLE page = ::CreateFileMappingA(open_file("C:\\shared", GENERIC_READ | GENERIC_WRITE),
                                       nullptr, PAGE_READWRITE, 0, 0, nullptr);
    shared = static_cast<Shared*>(::MapViewOfFile(page, FILE_MAP_WRITE, 0, 0, sizeof(Shared)));
    if (file == INVALID_HANDLE_VALUE || shared == nullptr) {
      std::_Exit(kStopped);  // With no first line, the grader blames the machine.
    }
  }
  const char* strict = setting("LAB_STRICT", "");
  settings = {.strict_memory = std::strstr(strict, "memory") != nullptr,
              .strict_results = std::strstr(strict, "results") != nullptr,
              .sockets = std::strtoull(setting("LAB_SOCKETS", "1000000"), nullptr, 10)};
  ::_setmode(2, _O_BINARY);  // The grader reads lines that end as they do on Linux.
  ::AddVectoredExceptionHandler(1, on_crash);
  std::signal(SIGABRT, on_abort);
  note("began", 0, 0, "%s", "");
  return true;
}

Lock::Lock() {
  ::EnterCriticalSection(&section);
  nested_ = depth++ > 0;
}

Lock::~Lock() {
  --depth;
  ::LeaveCriticalSection(&section);
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): so that the compiler checks the format
void note(const char* event, long long socket, long long number, const char* format, ...) {
  if (is_quiet) {
    return;
  }
  const DWORD error = ::GetLastError();
  const Lock lock;
  Line line;
  if (file != nullptr) {
    line.add("%lu\t%s\t%lld\t%lld\t", ::GetCurrentThreadId(), event, socket, number);
  } else {
    line.add("[thread %lu] ", ::GetCurrentThreadId());
  }
  std::va_list arguments;
  va_start(arguments, format);
  line.add_list(format, arguments);
  va_end(arguments);
  if (file == nullptr) {
    line.add("\n");
    if (std::strcmp(format, "%s") != 0) {  // Such a line has no text.
      line.write_to(::GetStdHandle(STD_ERROR_HANDLE));
    }
  } else if (written < kMaxBytes) {
    line.add("\t");
    line.add_stack(frames());
    line.write_to(file);
  }
  ::SetLastError(error);
}

void fault(const char* cause, const std::string& seen, long long socket) {
  stop(cause, seen.c_str(), frames(), socket);
}

std::array<char, 32> error_text(DWORD error) {
  std::array<char, 32> text{};
  if (const char* name = name_of_error(error)) {
    std::snprintf(text.data(), text.size(), "%s", name);
  } else {
    std::snprintf(text.data(), text.size(), "error %lu", error);
  }
  return text;
}

std::array<Frame, 32> frames() {
  CONTEXT context;
  ::RtlCaptureContext(&context);
  return unwind(context);
}

}  // namespace course::wine
