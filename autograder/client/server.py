"""What /proc shows of the server, which somebody else has started."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from autograder.system import listeners, procfs


class ServerProcess:
    def __init__(self, pid: int) -> None:
        self.pid = pid

    @staticmethod
    def on(port: int) -> "ServerProcess | None":
        """None if it is another user's, or in another container."""
        pid = listeners.process_on(port)
        return ServerProcess(pid) if pid else None

    def _family(self) -> list[int]:
        pids = [self.pid]
        for pid in pids:
            pids += procfs.children(pid)
        return pids

    def _states(self) -> set[str]:
        return {thread.state for pid in self._family() for thread in procfs.threads(pid)}

    def has_ended(self) -> bool:
        return all(thread.is_exiting for thread in procfs.threads(self.pid))

    def is_in_a_debugger(self) -> bool:
        tracer = procfs.tracer_of(self.pid)
        return bool(tracer) and listeners.name_of(tracer).startswith(("gdb", "lldb"))

    def is_at_a_breakpoint(self) -> bool:
        return self.is_in_a_debugger() and "t" in self._states()

    def is_stopped(self) -> bool:
        """By Ctrl-Z, or in a debugger."""
        return procfs.state_of(self.pid) == "T" or self.is_at_a_breakpoint()

    def is_busy(self) -> bool:
        return bool(self._states() & set("RDt"))

    def is_still(self) -> bool:
        return not self._states() & set("RDS")

    def cpu_seconds(self) -> float:
        return sum(map(procfs.cpu_ns, self._family())) / 1e9

    def connections_held(self) -> int:
        return listeners.connections_held(self._family())

    def is_a_shells_job(self) -> bool:
        """If so, its shell takes the terminal back when it is stopped."""
        return not procfs.tracer_of(self.pid) and listeners.is_in_the_foreground(self.pid)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A debugger stops it as for Ctrl-C, and only the student can continue it from there."""
        if self.is_stopped():
            yield
        elif self.is_in_a_debugger():
            _signal([self.pid], signal.SIGINT)
            yield
        else:
            family = self._family()
            try:
                _signal(family, signal.SIGSTOP)
                yield
            finally:
                _signal(family, signal.SIGCONT)


def _signal(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
