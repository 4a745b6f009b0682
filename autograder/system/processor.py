"""All that the grader knows about processors. labs/common/grading/stepping.h is the C++ half."""

import ctypes
import errno
import os
import platform
from dataclasses import dataclass
from pathlib import Path

from autograder.system.kernel import ptrace

_GETREGSET, _SETREGSET, _NT_PRSTATUS = 0x4204, 0x4205, 1


class Registers:
    """Those of one thread that is under this process's ptrace."""

    _WORDS: int

    def __init__(self, tid: int) -> None:
        """Make it before the thread is stopped. The methods are for when it is."""
        self._tid = tid
        self._words = (ctypes.c_long * self._WORDS)()
        self._vector = (ctypes.c_size_t * 2)(ctypes.addressof(self._words), 8 * self._WORDS)

    def hide_interruption(self) -> None:
        """Stopping a thread makes its epoll_wait fail with EINTR. This has it restarted."""
        raise NotImplementedError

    def prepare_step(self) -> int:
        """Returns the address of the next instruction."""
        raise NotImplementedError

    def finished_call(self) -> int | None:
        """At a system call's stop: its number if it is ending, and None if it is beginning."""
        raise NotImplementedError

    def _load(self) -> ctypes.Array[ctypes.c_long]:
        ptrace(_GETREGSET, self._tid, _NT_PRSTATUS, ctypes.addressof(self._vector))
        return self._words

    def _store(self) -> None:
        ptrace(_SETREGSET, self._tid, _NT_PRSTATUS, ctypes.addressof(self._vector))


class _X86Registers(Registers):
    _WORDS, _RAX, _ORIG_RAX, _RIP = 27, 10, 15, 16  # user_regs_struct
    _ERESTARTNOHAND = 514

    def hide_interruption(self) -> None:
        words = self._load()
        if words[self._ORIG_RAX] >= 0 and words[self._RAX] == -errno.EINTR:
            words[self._RAX] = -self._ERESTARTNOHAND
            self._store()

    def prepare_step(self) -> int:
        return int(self._load()[self._RIP])

    def finished_call(self) -> int | None:
        words = self._load()
        return None if words[self._RAX] == -errno.ENOSYS else words[self._ORIG_RAX]


class _ArmRegisters(Registers):
    _WORDS, _DIRECTION, _NUMBER, _ZERO, _PC = 34, 7, 8, 31, 32  # user_pt_regs
    _KIND, _LOAD_EXCLUSIVE, _STORE_EXCLUSIVE = 0x3FE00000, 0x08400000, 0x08000000

    def __init__(self, tid: int) -> None:
        super().__init__(tid)
        # A call's result takes the place of its first argument, which a restart needs.
        self._asleep_in = Path(f"/proc/{tid}/syscall").read_text().split()
        self._loaded = b""

    def hide_interruption(self) -> None:
        words = self._load()
        if self._asleep_in[-1] == hex(words[self._PC]) and words[0] == -errno.EINTR:
            words[0] = int(self._asleep_in[1], 16)
            words[self._PC] -= 4
            self._store()

    def prepare_step(self) -> int:
        """A stop makes the next store-exclusive fail, so a stepped thread would try it for ever.

        This makes that store for it, if nothing has changed since the load-exclusive.
        """
        words = self._load()
        address = int(words[self._PC])
        memory = os.open(f"/proc/{self._tid}/mem", os.O_RDWR)
        try:
            code = int.from_bytes(os.pread(memory, 4, address), "little")
            size, source, base, status = 1 << (code >> 30), *(code >> n & 31 for n in (0, 5, 16))
            if code & self._KIND == self._LOAD_EXCLUSIVE:
                self._loaded = os.pread(memory, size, words[base])
            elif code & self._KIND == self._STORE_EXCLUSIVE and self._loaded == os.pread(
                memory, size, words[base]
            ):
                value = 0 if source == self._ZERO else words[source]
                os.pwrite(memory, value.to_bytes(8, "little", signed=True)[:size], words[base])
                if status != self._ZERO:
                    words[status] = 0
                words[self._PC] += 4
                self._store()
        finally:
            os.close(memory)
        return address

    def finished_call(self) -> int | None:
        words = self._load()
        return words[self._NUMBER] if words[self._DIRECTION] else None


@dataclass(frozen=True)
class Processor:
    name: str  # as `uname -m` gives it
    conda_platform: str
    registers: type[Registers]
    epoll_ctl: int  # the numbers of system calls
    epoll_waits: frozenset[int]
    lacks: frozenset[str] = frozenset()  # system calls for which glibc uses a newer one
    tunables: str = ""  # GLIBC_TUNABLES, for a program whose instructions are counted

    @property
    def triple(self) -> str:
        return f"{self.name}-conda-linux-gnu"


X86_64 = Processor(
    "x86_64",
    "linux-64",
    _X86Registers,
    epoll_ctl=233,
    epoll_waits=frozenset({232, 281, 441}),
    # glibc fills and copies large blocks with `rep` instructions, which take a step for each byte.
    tunables="glibc.cpu.x86_rep_stosb_threshold=0x40000000"
    ":glibc.cpu.x86_rep_movsb_threshold=0x40000000",
)
ARM64 = Processor(
    "aarch64",
    "linux-aarch64",
    _ArmRegisters,
    epoll_ctl=21,
    epoll_waits=frozenset({22, 441}),
    lacks=frozenset(
        {"select", "poll", "epoll_wait", "epoll_create", "pause", "fork", "vfork", "open", "pipe"}
    ),
)
PROCESSORS = {each.name: each for each in (X86_64, ARM64)}
THIS = PROCESSORS[platform.machine()]
