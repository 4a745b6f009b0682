"""Runs the servers, and the native programs. native/rounds.h describes how those are driven."""

import json
import os
import re
import resource
import select
import signal
import subprocess
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from autograder.rig.patience import OUTPUT_BYTES
from autograder.rig.postmortem import GAP
from autograder.system import kernel, procfs
from autograder.system.process import describe_exit

type Figures = dict[str, float]
type Command = Sequence[str | Path]

_START_SECONDS, _ROUND_SECONDS = 5, 60
_TAIL_BYTES = 4096


class Broken(Exception):
    """A program failed, or its work was wrong, so there is no figure to report."""


class Unwritten(Broken):
    """The student has not got that far."""


def last_cores(count: int) -> list[int]:
    """At most `count` of those that this process may use."""
    return sorted(os.sched_getaffinity(0))[-count:]


@dataclass
class Program:
    process: subprocess.Popen[bytes]
    log: IO[bytes]
    port: int = 0

    def expect_alive(self) -> None:
        if (status := self.process.poll()) is None:
            return
        size = os.fstat(self.log.fileno()).st_size
        said = os.pread(self.log.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))
        text = said.decode(errors="replace")
        if gap := GAP.search(text):
            raise Unwritten(f"task {gap[3]} in {gap[1]} is not written yet.")
        last = text.strip().rpartition("\n")[2][-200:]
        raise Broken(self._explain(status, "" if last.startswith("listening on") else last))

    def _explain(self, status: int, last: str) -> str:
        return f"it {describe_exit(status)}" + (f" It said: {last}" if last else "")


class Server(Program):
    def pids(self) -> list[int]:
        """Oldest first."""
        pid = self.process.pid
        return [pid, *procfs.children_of_thread(pid, pid)]

    def tasks(self) -> list[int]:
        """Its threads, and then its children; oldest first."""
        return [*procfs.thread_ids(self.process.pid), *self.pids()[1:]]

    def cpu_ns(self) -> int:
        """In and out of the kernel. It is exact for a thread that is not running at this moment."""
        return sum(map(procfs.cpu_ns, self.pids()))

    def wake_ups(self) -> int:
        return sum(map(procfs.times_slept, self.tasks()))


class Rounds(Program):
    def begin(self, **flags: int) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # read_line() explains.
            self.process.stdin.write(" ".join(_words(flags)).encode() + b"\n")

    def has_answered(self, seconds: float = 0) -> bool:
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def read_line(self) -> str:
        assert self.process.stdout
        if not self.has_answered(_ROUND_SECONDS):
            raise Broken(f"one round took over {_ROUND_SECONDS} s.")
        if not (line := self.process.stdout.readline()):
            self.process.wait()
            self.expect_alive()
        return line.decode(errors="replace").strip()

    def finish(self) -> Figures:
        while not (line := self.read_line()).startswith('{"'):
            pass  # A student's loop may print as it likes.
        figures: Figures = json.loads(line)
        return figures

    def round(self, **flags: int) -> Figures:
        self.begin(**flags)
        return self.finish()

    def _explain(self, status: int, last: str) -> str:
        if status == 1 and ": " in last:  # run_program()'s own words
            return last.partition(": ")[2] + "."
        return super()._explain(status, last)


@contextmanager
def serving(
    command: Command, cores: Collection[int] = (), folder: Path | None = None
) -> Iterator[Server]:
    """Yields it once it has announced its port. If it ends, that explains whatever else failed."""
    with _started([*command, "--port", "0"], cores, folder, piped=False) as (process, log):
        server = Server(process, log)
        deadline = time.monotonic() + _START_SECONDS
        while not (port := _port_in(os.pread(log.fileno(), _TAIL_BYTES, 0))):
            server.expect_alive()
            if time.monotonic() > deadline:
                raise Broken("it never printed `listening on 127.0.0.1:PORT`.")
            time.sleep(0.002)
        server.port = port
        try:
            yield server
        except (Broken, ProcessLookupError) as error:
            with suppress(subprocess.TimeoutExpired):  # Its sockets close before it has ended.
                process.wait(0.2)
            server.expect_alive()
            raise Broken(str(error) or "one of its threads ended.") from error


@contextmanager
def measuring(
    command: Command, cores: Collection[int] = (), folder: Path | None = None, /, **flags: int
) -> Iterator[Rounds]:
    with _started([*command, *_words(flags)], cores, folder, piped=True) as (process, log):
        program = Rounds(process, log)
        while not (greeting := program.read_line()).startswith("ready"):
            pass
        program.port = _port_in(f"{greeting}\n".encode())
        yield program


def _port_in(text: bytes) -> int:
    found = re.search(rb" on 127\.0\.0\.1:(\d+)\r?\n", text)
    return int(found[1]) if found else 0


def _words(flags: dict[str, int]) -> list[str]:
    pairs = ((f"--{name.replace('_', '-')}", str(value)) for name, value in flags.items())
    return [word for pair in pairs for word in pair]


@contextmanager
def _started(
    command: Command, cores: Collection[int], folder: Path | None, *, piped: bool
) -> Iterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
    def prepare() -> None:
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (OUTPUT_BYTES, OUTPUT_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if cores:
            os.sched_setaffinity(0, cores)

    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            command,
            bufsize=0,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if piped else log,
            stderr=log,
            start_new_session=True,
            preexec_fn=prepare,  # noqa: PLW1509 - no other thread is running
        ) as process,
    ):
        try:
            yield process, log
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                while True:
                    os.waitid(os.P_PGID, process.pid, os.WEXITED)


@contextmanager
def beside(program: Program) -> Iterator[None]:
    """Moves this process to the program's core, where tracing it is many times quicker."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, os.sched_getaffinity(program.process.pid))
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def take_turns(*programs: Program) -> None:
    """Neither will pre-empt the other on waking: each finishes its batch, and then sleeps."""
    for each in programs:
        with suppress(ProcessLookupError):
            os.sched_setscheduler(each.process.pid, os.SCHED_BATCH, os.sched_param(0))
