// Lets the grader name the line at which a program crashed, threw, or is stuck. Every program has
// it, and it does nothing unless LAB_STACKS is set. A stack goes to stderr as one line,
//
//   lab-stack WHY THREAD ADDRESS...
//
// for the grader to look up, since a signal handler can safely do no more than that.
//
// Two lines of that form have no addresses. `began` shows that the program got past the loader and
// the start of any sanitizer, and `reported` that a sanitizer has found a fault.

#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "labs/common/misuse.h"

extern "C" char etext;  // The linker puts it at the end of the program's own code.

namespace {

constexpr std::size_t kMaxFrames = 64;

struct Stack {
  std::array<std::uintptr_t, kMaxFrames> frames{};
  std::size_t size = 0;
};

bool marking = false;
bool enabled = false;
std::uintptr_t loaded_at = 0;
thread_local Stack last_throw;
thread_local Stack current;
thread_local int reporting = 0;  // the signal whose stack is being taken

void capture(Stack& stack) {
  stack.size = 0;
  const auto add = [](_Unwind_Context* context, void* argument) {
    Stack& so_far = *static_cast<Stack*>(argument);
    int exact = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(context, &exact);
    if (address > loaded_at && address < reinterpret_cast<std::uintptr_t>(&etext)) {
      // A return address is just past its call, which may be on the next line.
      so_far.frames[so_far.size++] = address - loaded_at - (exact != 0 ? 0 : 1);
    }
    return so_far.size < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, &stack);
}

void print(std::string_view heading, const Stack& stack) {
  std::array<char, 2048> line{};
  char* end = std::ranges::copy(heading, line.data()).out;
  end = std::to_chars(end, line.end(), ::gettid()).ptr;
  for (const std::uintptr_t frame : std::span(stack.frames).first(stack.size)) {
    *end++ = ' ';
    end = std::to_chars(end, line.end(), frame, 16).ptr;
  }
  *end++ = '\n';
  // In one write, so that two threads' lines cannot mix.
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), end - line.data());
}

// The unwinder itself crashes on a stack that has been overwritten. That comes back here, and the
// frames found so far are printed.
void on_signal(int signal) {
  if (reporting == 0) {
    reporting = signal;
    capture(current);
  }
  if (reporting != SIGSTKFLT) {
    print("\nlab-stack crashed ", current);
    std::signal(reporting, SIG_DFL);
    ::raise(reporting);
    return;
  }
  // The grader asks only when it has finished with the program.
  print("\nlab-stack is ", current);
  for (;;) {
    ::pause();
  }
}

void on_ending(int status, void* /*argument*/) {
  if (status != 0) {
    print("\nlab-stack threw ", last_throw);
  }
}

// A sanitizer's own handler says more, and is left in place.
void handle(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_DFL) {
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    ::sigaction(signal, &action, nullptr);
  }
}

// Endless recursion leaves no room on the thread's own stack for a handler.
void set_aside_a_stack() {
  static std::array<char, 65536> room;
  stack_t spare{};
  ::sigaltstack(nullptr, &spare);
  if ((spare.ss_flags & SS_DISABLE) != 0) {
    spare = {.ss_sp = room.data(), .ss_flags = 0, .ss_size = room.size()};
    ::sigaltstack(&spare, nullptr);
  }
}

[[gnu::constructor(101)]] void install() {
  const char* wanted = std::getenv("LAB_STACKS");
  if (wanted == nullptr || *wanted == '\0') {
    return;
  }
  enabled = true;
  course::MisuseDetector::stops = false;
  const auto note_first = [](dl_phdr_info* program, std::size_t, void*) {
    loaded_at = program->dlpi_addr;
    return 1;
  };
  ::dl_iterate_phdr(note_first, nullptr);
  set_aside_a_stack();
  // Linux itself never sends SIGSTKFLT, so that is the grader's question.
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGSTKFLT}) {
    handle(signal);
  }
  ::on_exit(on_ending, nullptr);
}

// A sanitizer calls this from inside itself, so it must not be instrumented. The grader makes
// write() fail on purpose, but never pwritev2().
[[gnu::no_sanitize("address", "thread", "undefined")]] void mark(const char* line) {
  if (marking) {
    const iovec whole{.iov_base = const_cast<char*>(line), .iov_len = __builtin_strlen(line)};
    [[maybe_unused]] const ssize_t written = ::pwritev2(STDERR_FILENO, &whole, 1, -1, 0);
  }
}

// This runs after a sanitizer has started and before any constructor, too early for getenv().
void begin(int /*argc*/, char** /*argv*/, char** environment) {
  for (; *environment != nullptr; ++environment) {
    marking = marking || std::string_view(*environment).starts_with("LAB_STACKS=");
  }
  mark("\nlab-stack began 0\n");
}

[[gnu::used, gnu::section(".preinit_array")]] auto* const kBegin = &begin;

}  // namespace

// Each sanitizer calls a function of its own name for every report.
void on_asan_report() asm("__asan_on_error");
void on_ubsan_report() asm("__ubsan_on_report");
void on_tsan_report() asm("__tsan_on_report");

[[gnu::no_sanitize("address", "thread", "undefined")]] void on_asan_report() {
  mark("\nlab-stack reported 0\n");
}
[[gnu::alias("__asan_on_error")]] void on_ubsan_report();
[[gnu::alias("__asan_on_error")]] void on_tsan_report();

// Every `throw` calls __cxa_throw, those inside the standard library too. This stands in front.
[[noreturn]] void note_throw(void* exception, void* type, void* destructor) asm("__cxa_throw");

void note_throw(void* exception, void* type, void* destructor) {
  static auto* const real =
      reinterpret_cast<decltype(&note_throw)>(::dlsym(RTLD_NEXT, "__cxa_throw"));
  if (enabled) {
    capture(last_throw);
  }
  real(exception, type, destructor);
  std::abort();
}

// A program that blocks "every" signal must still hear the question.
extern "C" int sigfillset(sigset_t* set) noexcept {
  ::sigemptyset(set);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    const bool reserved = signal > SIGSYS && signal < SIGRTMIN;  // by glibc
    const bool question = enabled && signal == SIGSTKFLT;
    if (!reserved && !question) {
      ::sigaddset(set, signal);
    }
  }
  return 0;
}
