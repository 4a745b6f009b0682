"""Counts the system calls of some threads of a descendant process, for a while, with ptrace.

strace would have to be there from the start, and would slow down the opening of every connection.
"""

import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress

from autograder.system import processor, procfs
from autograder.system.kernel import ptrace
from autograder.system.stepper import INTERRUPT, SEIZE, WALL

_DETACH, _SYSCALL, _MARK_SYSCALL_STOPS = 17, 24, 1
_AT_A_CALL = signal.SIGTRAP | 0x80


class CallCounter:
    """The call that each thread is in on entering, and on leaving, may fail with EINTR.

    Raises PermissionError where ptrace is forbidden, and ProcessLookupError if a thread ends.
    """

    def __init__(self, tids: Collection[int]) -> None:
        self.calls: Counter[int] = Counter()  # those that have ended, by number
        self._tids = tids
        self._registers: dict[int, processor.Registers] = {}
        self._undo = ExitStack()

    def __enter__(self) -> "CallCounter":
        with ExitStack() as undo:
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            for tid in self._tids:
                ptrace(SEIZE, tid, 0, _MARK_SYSCALL_STOPS)
                undo.callback(_release, tid)
                self._registers[tid] = processor.THIS.registers(tid)
                ptrace(_SYSCALL, tid, 0, _halt(tid))
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def follow(self, done: Callable[[], bool], seconds: float, *, to_rest: bool) -> None:
        """Lets them run until done() holds; and if `to_rest`, until they are all asleep too.

        Raises TimeoutError if that takes over `seconds`.
        """
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if stop := _next_stop():
                if stop.si_pid not in self._tids:
                    continue  # another child, which has been sent SIGSTOP
                if stop.si_status == _AT_A_CALL:
                    self._count(stop.si_pid)
                ptrace(_SYSCALL, stop.si_pid, 0, _signal_of(stop.si_status))
            elif signal.sigtimedwait([signal.SIGCHLD], 0.001):
                continue
            if not (stop and to_rest) and done() and (not to_rest or _asleep(self._tids)):
                return
        raise TimeoutError

    def _count(self, tid: int) -> None:
        if (number := self._registers[tid].finished_call()) is not None:
            self.calls[number] += 1


def _release(tid: int) -> None:
    try:
        ptrace(_DETACH, tid)  # After Ctrl-C it may be stopped already, and would not stop again.
    except ProcessLookupError:
        with suppress(ProcessLookupError):
            ptrace(_DETACH, tid, 0, _halt(tid))


def _next_stop() -> os.waitid_result | None:
    try:
        return os.waitid(os.P_ALL, 0, os.WSTOPPED | os.WNOHANG | WALL)
    except ChildProcessError:
        raise ProcessLookupError from None


def _signal_of(status: int) -> int:
    """The signal to pass on, if that is what it has stopped for."""
    return 0 if status & 0x7F == signal.SIGTRAP or status > 0xFF else status


def _halt(tid: int) -> int:
    """Returns the signal to pass on. Its end is only looked at, and left for its parent."""
    ptrace(INTERRUPT, tid)
    seen = os.waitid(os.P_PID, tid, os.WSTOPPED | os.WEXITED | os.WNOWAIT | WALL)
    if not seen or seen.si_code != os.CLD_TRAPPED:
        raise ProcessLookupError
    return _signal_of(seen.si_status)


def _asleep(tids: Collection[int]) -> bool:
    return all(procfs.state_of(tid) in "SZ" for tid in tids)
