"""A running server, as a check sees it from outside."""

import fcntl
import os
import re
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from autograder.errors import Cause, Failure, Likely
from autograder.rig.patience import PATIENCE, Clock, Patience
from autograder.rig.recording import Event, Recording
from autograder.system import machine, procfs
from autograder.system.process import Process
from autograder.system.trace import Trace

QUIET_SECONDS = 0.05  # unbroken sleep that counts as sleeping
SPIN_SECONDS = 0.2  # CPU time without a sleep that counts as spinning
ENDED = "The server ended."
SPINS = "The server spins."

_ANNOUNCEMENT = re.compile(r"^listening on 127\.0\.0\.1:(\d+)\r?\n", re.MULTILINE)


class Ended(Failure):
    def __init__(self) -> None:
        super().__init__(ENDED)


class Server:
    def __init__(self, process: Process, trace: Trace | None, *, spins: bool, arms: bool) -> None:
        """`spins`: the lab's model never sleeps, so there is no use in waiting for it to.
        `arms`: it is driven by signals. See keep_pace()."""
        self.arms = arms
        self._unpaced = 0
        self.process = process
        self.port = 0
        self.recording = Recording()
        self.traced = trace is not None
        self._trace = trace
        self.spins = spins
        self._clock = Clock(process, spins=spins)
        self._tracer = 0
        self._terminated = False
        self._own_sockets: set[int] = set()

    @property
    def trace(self) -> Trace:
        machine.require_tracing()
        assert self._trace is not None
        return self._trace

    def await_announcement(self) -> None:
        self.wait_until(
            lambda: _ANNOUNCEMENT.search(self.process.stdout.text()) is not None,
            "It never printed `listening on 127.0.0.1:PORT`.",
            likely=Cause(
                "no_announcement",
                "The line is not printed to standard output after listen(), or is not flushed. "
                "listen_on_loopback() does all that.",
            ),
        )
        self.port = int(_ANNOUNCEMENT.findall(self.process.stdout.text())[0])
        if not 0 < self.port < 2**16:
            raise Failure(
                f"It announced port {self.port}.",
                likely=Cause(
                    "wrong_port_announced",
                    "The server announces a port that it is not listening on. After binding port "
                    "0, getsockname() tells which port the kernel chose.",
                ),
            )
        self._tracer = procfs.tracer_of(self.process.pid) if self.traced else 0
        self._own_sockets = self.client_sockets()

    # Waiting

    def _now(self) -> float:
        if self.process.status is not None:
            raise Ended
        return self._clock.now()

    def patience(self, seconds: float = PATIENCE) -> Patience:
        """Waiting with this raises Failure as soon as the server has ended."""
        return Patience(self._now, seconds)

    def comes_to(self, condition: Callable[[], bool], seconds: float = PATIENCE) -> bool:
        patience = self.patience(seconds)
        while not condition():
            if not patience.wait():
                return condition()
        return True

    def wait_until(
        self, condition: Callable[[], bool], otherwise: str, likely: Likely = ""
    ) -> None:
        if not self.comes_to(condition):
            raise Failure(otherwise, likely=likely)

    def rests(self) -> bool:
        """Waits for a moment when every thread is asleep. One that spins has none.

        With a small buffer, honest work can last as long. That shows as bytes on the move.
        """
        before: set[tuple[str, ...]] = set()
        while not self.comes_to(self.is_asleep, SPIN_SECONDS):
            if (now := procfs.queues(self.port)) == before:
                return self.is_asleep()
            before = now
        return True

    def settle(self) -> None:
        """Lets the server finish what it is doing. One that has been seen to spin never does."""
        self.spins = self.spins or not self.rests()

    def keep_pace(self) -> None:
        """Called before a client's first bytes, and before it leaves.

        A server that is driven by signals can miss what comes before it arms a socket, and get a
        signal for one that it has closed. Either would be a race in every check. So clients act
        only on one that is asleep, or that a scenario is holding in order to make that certain.
        """
        if self.arms and not self._unpaced and not self._terminated:
            self.settle()

    @contextmanager
    def pacing_a_fin(self) -> Iterator[None]:
        """A FIN raises two signals. The server must not be able to act between them."""
        self.keep_pace()
        holds = self.arms and self._tracer and not self._unpaced and not self._terminated
        with self._frozen(self._tracer) if holds else nullcontext():
            yield

    @contextmanager
    def unpaced(self) -> Iterator[None]:
        """For a block in which it is held, or is meant to be caught at work."""
        self._unpaced += 1
        try:
            yield
        finally:
            self._unpaced -= 1

    def kill(self) -> None:
        self._terminated = True
        self.process.kill()

    def expect_alive(self) -> None:
        """A crash in what it does after the last echo must count, and count every time."""
        if not self._terminated:
            self.settle()
            self._now()

    def terminate(self) -> bool:
        """Sends SIGTERM, and says whether that ended it."""
        self.ask_to_end()
        return self.ends()

    def ask_to_end(self) -> None:
        self._now()
        self._terminated = True
        self.recording.leave_out("the SIGTERM that the check sent")
        os.kill(self.process.pid, signal.SIGTERM)

    def ends(self) -> bool:
        patience = Patience(self._clock.now)
        while self.process.status is None and patience.wait():
            pass
        return self.process.status is not None

    def sleeps(self) -> bool:
        """Waits for QUIET_SECONDS in which no thread wakes."""
        patience = self.patience(1.0)
        last, since = None, 0.0
        while patience.wait():
            now = time.monotonic()
            reading = {each.tid: procfs.times_slept(each.tid) for each in self.threads()}
            if not self.is_asleep():
                last = None
            elif reading != last:
                last, since = reading, time.monotonic()
            elif now - since >= QUIET_SECONDS:
                return True
        return False

    def is_asleep(self) -> bool:
        threads = self.threads()
        alive = any(each.pid == self.process.pid and each.state != "Z" for each in threads)
        return alive and all(each.state in "SZ" for each in threads)

    @contextmanager
    def held(self, wake: Callable[[], object]) -> Iterator[None]:
        """Calls wake(), and freezes the server just as it learns of that, until the block ends.

        Whatever clients do in the block, the server meets all at once. Stopping the tracer freezes
        it at the end of its current system call, and unlike stopping the server causes no EINTR.
        """
        self.settle()
        with self.stopped(self._tracer or self.process.pid):
            wake()
            self.comes_to(lambda: any(each.state in "tT" for each in self.threads()), SPIN_SECONDS)
            yield

    @contextmanager
    def in_step_with(self, end: socket.socket) -> Iterator[Callable[[], None]]:
        """Freezes the server whenever a client's socket gets data or room. Yields what frees it.

        So it cannot outrun that client, however long the grader waits for a CPU. It is the kernel
        that stops the tracer, with SIGSTOP in place of SIGIO.
        """

        def release() -> None:
            with suppress(ProcessLookupError):
                os.kill(self._tracer, signal.SIGCONT)

        assert self._tracer, "only a traced server can be kept in step"
        self.recording.leave_out("how the check kept the server in step with a client")
        flags = fcntl.fcntl(end, fcntl.F_GETFL)
        try:
            with suppress(ProcessLookupError):  # The next wait will find that it has ended.
                fcntl.fcntl(end, fcntl.F_SETOWN, self._tracer)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGSTOP)
            fcntl.fcntl(end, fcntl.F_SETFL, flags | os.O_ASYNC)
            self._clock.held_by = self._tracer
            with self.unpaced():
                yield release
        finally:
            self._clock.held_by = 0
            fcntl.fcntl(end, fcntl.F_SETFL, flags)
            release()

    @contextmanager
    def stopped(self, pid: int) -> Iterator[None]:
        """Keeps one process under SIGSTOP until the block ends."""
        with self._frozen(pid), self.recording.paused():
            yield

    @contextmanager
    def _frozen(self, pid: int) -> Iterator[None]:
        def has_stopped() -> bool:
            frozen = all(thread.state in "tTZ" for thread in procfs.threads(pid))
            return frozen and not procfs.signal_is_pending(pid, signal.SIGSTOP)

        try:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
            self.wait_until(has_stopped, "SIGSTOP did not stop it.")
            with self.unpaced():
                yield
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    # Readings

    def pids(self) -> list[int]:
        return [pid for pid in self.process.family() if pid != self._tracer]

    def threads(self) -> list[procfs.Thread]:
        return [thread for pid in self.pids() for thread in procfs.threads(pid)]

    def client_sockets(self) -> set[int]:
        """The inodes of the sockets that it has opened since it started listening."""
        held = {inode for pid in self.pids() for inode in procfs.sockets(pid).values()}
        return held - self._own_sockets

    def own_descriptors(self) -> list[int]:
        """The sockets that it had when it started listening."""
        held = procfs.sockets(self.process.pid)
        return [fd for fd, inode in held.items() if inode in self._own_sockets]

    def descriptor_count(self) -> int:
        return sum(len(procfs.descriptors(pid)) for pid in self.pids())

    def expect_open_sockets(self, count: int) -> None:
        """Waits until it holds no more client sockets than `count`."""
        self.recording.note("server_holds", data=count)
        if not self.comes_to(lambda: len(self.client_sockets()) <= count):
            extra = len(self.client_sockets()) - count
            seen = f"The server still holds {extra:,} of the sockets of clients that left."
            raise self.recording.shown_by(Failure(seen), Event("server_holds", data=count))
