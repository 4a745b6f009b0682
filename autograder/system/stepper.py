"""Counts the instructions that a thread executes outside the kernel, by single-stepping it.

That is slow (tens of thousands of steps a second), but needs no performance counters, and gives
the same number however busy the machine is.
"""

import os
import signal
from collections.abc import Callable

from autograder.system import processor, procfs
from autograder.system.kernel import ptrace

_SINGLESTEP, SEIZE, INTERRUPT = 9, 0x4206, 0x4207
WALL = 0x40000000

ENVIRONMENT = {
    "LAB_STACKS": "",  # Noting where each exception is thrown is not the program's own work.
    "GLIBC_TUNABLES": processor.THIS.tunables,
}


class Stepper:
    """Takes control of one thread of a descendant process, for the rest of its life.

    Raises PermissionError where ptrace is forbidden, and ProcessLookupError if the thread ends.
    """

    def __init__(self, tid: int) -> None:
        self._tid = tid
        ptrace(SEIZE, tid)
        self._registers = processor.THIS.registers(tid)
        ptrace(INTERRUPT, tid)
        os.waitid(os.P_PID, tid, os.WSTOPPED | os.WEXITED | os.WNOWAIT | WALL)
        self._registers.hide_interruption()

    def run(self, limit: int, done: Callable[[], bool]) -> list[int]:
        """The address of each step, until the thread sleeps and done() holds, or until `limit`."""
        steps: list[int] = []
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        try:
            while len(steps) < limit:
                if (stop := self._next_stop()) is not None:
                    steps.append(self._registers.prepare_step())
                    ptrace(_SINGLESTEP, self._tid, 0, 0 if stop & 0xFF == signal.SIGTRAP else stop)
                if signal.sigtimedwait([signal.SIGCHLD], 0.002):
                    continue
                if self._state() == "S" and done():
                    break
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return steps

    def _next_stop(self) -> int | None:
        """The signal that the thread has stopped for, if it has. An exit is left for its parent."""
        try:
            stop = os.waitid(os.P_PID, self._tid, os.WSTOPPED | os.WNOHANG | WALL)
        except ChildProcessError:
            raise ProcessLookupError from None
        return stop.si_status if stop else None

    def _state(self) -> str:
        states = [thread.state for thread in procfs.threads(self._tid) if thread.tid == self._tid]
        if states in ([], ["Z"]):
            raise ProcessLookupError
        return states[0]
