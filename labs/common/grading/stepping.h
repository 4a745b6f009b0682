#pragma once

// Counts the instructions and system calls of the main thread, by stopping it after each
// instruction. This is all the C++ that depends on the processor.

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdint>

#ifdef __x86_64__
#include <ucontext.h>
#else
#include <elf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#endif

namespace course::stepping {

inline std::atomic<long> instructions = 0;
inline std::atomic<long> system_calls = 0;
inline long limit = 0;  // Stepping is slow, so it ends after this many instructions.

// Getting memory is the allocator's business, and anyone may print.
inline void note_call(long call, long first_argument) {
  constexpr std::array kMemory{SYS_brk,    SYS_mmap,    SYS_munmap,
                               SYS_mremap, SYS_madvise, SYS_mprotect};
  const bool prints = (call == SYS_write || call == SYS_writev) && first_argument <= 2;
  system_calls += !prints && !std::ranges::contains(kMemory, call) ? 1 : 0;
}

#ifdef __x86_64__

// While this flag is set, the kernel sends SIGTRAP after every instruction.
constexpr unsigned long long kTrapFlag = 0x100;

inline void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* next = std::bit_cast<const unsigned char*>(registers[REG_RIP]);
  if (next[0] == 0x0f && next[1] == 0x05) {  // the instruction `syscall`
    note_call(registers[REG_RAX], registers[REG_RDI]);
  }
  if (++instructions > limit) {
    registers[REG_EFL] &= ~greg_t{kTrapFlag};
  }
}

inline void prepare() {
  struct sigaction action{};
  action.sa_sigaction = on_step;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGTRAP, &action, nullptr);
}

[[gnu::noinline]] inline void begin() {
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | kTrapFlag);
}

[[gnu::noinline]] inline void end() {
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~kTrapFlag);
}

#else

// On Arm a program cannot step itself. So a second process, which shares its memory, does that with
// ptrace. The instruction `brk` tells it to begin.

enum class Tracer : std::uint8_t { kAbsent, kStarting, kAllowed, kAttached, kRefused };
inline std::atomic<Tracer> tracer = Tracer::kAbsent;
inline std::atomic<bool> is_on = false;

template <typename Word>
bool exchange_at(std::uint64_t address, std::uint64_t expected, std::uint64_t value) {
  auto old = static_cast<Word>(expected);
  return std::atomic_ref(*std::bit_cast<Word*>(address))
      .compare_exchange_strong(old, static_cast<Word>(value));
}

// A stop makes the next store-exclusive fail, so a stepped thread would try it for ever. This makes
// that store for it, if nothing has changed since the load-exclusive.
inline bool stores_exclusively(std::uint32_t code, user_regs_struct& at) {
  constexpr std::uint32_t kKind = 0x3fe00000, kLoad = 0x08400000, kStore = 0x08000000, kZero = 31;
  constexpr std::array kBySize{exchange_at<std::uint8_t>, exchange_at<std::uint16_t>,
                               exchange_at<std::uint32_t>, exchange_at<std::uint64_t>};
  static std::uint64_t loaded = 0;
  const std::uint32_t source = code & 31, base = code >> 5 & 31, status = code >> 16 & 31;
  const std::uint64_t address = base == kZero ? at.sp : at.regs[base];
  if ((code & kKind) == kLoad) {
    std::memcpy(&loaded, std::bit_cast<const void*>(address), 1U << (code >> 30));
  }
  if ((code & kKind) != kStore ||
      !kBySize[code >> 30](address, loaded, source == kZero ? 0 : at.regs[source])) {
    return false;
  }
  if (status != kZero) {
    at.regs[status] = 0;
  }
  return true;
}

inline void on_step(pid_t thread) {
  constexpr std::uint32_t kBrk = 0xd4200000, kSvc = 0xd4000001;
  user_regs_struct at{};
  iovec whole{.iov_base = &at, .iov_len = sizeof at};
  ::ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &whole);
  const std::uint32_t code = *std::bit_cast<const std::uint32_t*>(at.pc);
  if (code == kBrk || stores_exclusively(code, at)) {
    at.pc += 4;
    ::ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &whole);
  } else if (code == kSvc) {
    note_call(static_cast<long>(at.regs[8]), static_cast<long>(at.regs[0]));
  }
  is_on = ++instructions <= limit;
}

inline int trace(void* /*unused*/) {
  sigset_t all;
  std::memset(&all, 0xff, sizeof all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (tracer != Tracer::kAllowed) {
    ::sched_yield();
  }
  const pid_t thread = ::getppid();
  tracer = ::ptrace(PTRACE_SEIZE, thread, 0, 0) == 0 ? Tracer::kAttached : Tracer::kRefused;
  for (int status = 0; ::waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status);) {
    const int signal = status >> 16 == 0 ? WSTOPSIG(status) : 0;
    if (signal == SIGTRAP && is_on) {
      on_step(thread);
    }
    ::ptrace(is_on ? PTRACE_SINGLESTEP : PTRACE_CONT, thread, 0, signal == SIGTRAP ? 0 : signal);
  }
  return 0;
}

// Where ptrace is forbidden every count is 0, which the grader reports as `unavailable`.
inline void prepare() {
  alignas(16) static std::array<char, 65536> stack;
  if (tracer != Tracer::kAbsent) {
    return;
  }
  tracer = Tracer::kStarting;
  const pid_t helper = ::clone(trace, stack.end(), CLONE_VM | CLONE_FILES | SIGCHLD, nullptr);
  ::prctl(PR_SET_PTRACER, helper);  // Yama lets only an ancestor trace, unless it is told.
  tracer = helper > 0 ? Tracer::kAllowed : Tracer::kRefused;
  while (tracer == Tracer::kAllowed) {
    ::sched_yield();
  }
}

[[gnu::noinline]] inline void begin() {
  if (tracer == Tracer::kAttached) {
    is_on = true;
    asm volatile("brk #0" ::: "memory");
  }
}

[[gnu::noinline]] inline void end() { is_on = false; }

#endif

}  // namespace course::stepping
