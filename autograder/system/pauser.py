"""Holds a thread still between two of its system calls, and lets it go on a few at a time."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType

from autograder.system import procfs
from autograder.system.kernel import ptrace
from autograder.system.stepper import INTERRUPT, SEIZE, WALL

_DETACH, _SYSCALL = 17, 24
_TRACESYSGOOD = 1
_AT_A_CALL = signal.SIGTRAP | 0x80
_LOOKS_BETWEEN_NAPS = 40


class Pauser:
    """For a thread that nothing else is tracing. A wait that it is in fails with EINTR.

    `nap` waits a moment, and returns False when it is time to give up. If the thread ends, the
    methods do nothing.
    """

    def __init__(self, tid: int, nap: Callable[[], bool]) -> None:
        self._tid, self._nap = tid, nap
        self._signal = 0  # that it was about to be given

    def __enter__(self) -> "Pauser":
        with suppress(ProcessLookupError):
            ptrace(SEIZE, self._tid, 0, _TRACESYSGOOD)
            self._interrupt()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with suppress(ProcessLookupError):
            ptrace(_DETACH, self._tid, 0, self._signal)

    def let_it_make(self, calls: int) -> None:
        """Or fewer, if it goes to sleep."""
        stops = 0  # Each call has one as it begins, and one as it ends.
        with suppress(ProcessLookupError):
            while stops < 2 * calls:
                ptrace(_SYSCALL, self._tid, 0, self._signal)
                if (stop := self._await_stop(unless="SZ")) is None:
                    self._interrupt()
                    return
                stops += stop == _AT_A_CALL

    def _interrupt(self) -> None:
        ptrace(INTERRUPT, self._tid)
        self._await_stop(unless="Z")

    def _await_stop(self, unless: str) -> int | None:
        """None if it comes to one of those states instead."""
        self._signal = 0
        while True:
            for _ in range(_LOOKS_BETWEEN_NAPS):
                try:
                    stop = os.waitid(os.P_PID, self._tid, os.WSTOPPED | os.WNOHANG | WALL)
                except ChildProcessError:
                    raise ProcessLookupError from None
                if stop:
                    self._signal = stop.si_status if stop.si_status < signal.NSIG else 0
                    return stop.si_status
                os.sched_yield()
            states = [each.state for each in procfs.threads(self._tid) if each.tid == self._tid]
            if not states or states[0] in unless or not self._nap():
                return None
