"""Starts an untrusted program, keeps its output, and ends it with everything that it started."""

import fcntl
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, ClassVar, NoReturn

from autograder.paths import TOOLS, mingw_folder
from autograder.system import kernel, machine, procfs

# LeakSanitizer cannot run under a tracer, and never runs in a process that a signal ends.
SANITIZER_OPTIONS = {
    # By default 256 MiB of freed memory is kept from reuse, and each fresh page costs a fault.
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=1:handle_abort=1:color=never"
    ":quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1:color=never",
    "TSAN_OPTIONS": "halt_on_error=1:color=never",
}

ENGLISH = {"LC_ALL": "C"}  # The grader reads what strace and the C library say.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)  # ./lab takes each as Ctrl-C.

_KEPT_BYTES = 32 * 1024
_PIPE_BYTES = 1024 * 1024


class Output:
    """The start and the end of what was written to one pipe."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        self._pipe = pipe
        self._kept = bytearray()
        self.size = 0
        self.listener: Callable[[bytes], None] = lambda _: None  # is given all of it, as it comes
        os.set_blocking(pipe.fileno(), False)
        self._poller = select.poll()
        self._poller.register(pipe, select.POLLIN)
        with suppress(PermissionError):  # A small pipe is only slower.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def drain(self) -> None:
        if not self._poller.poll(0):  # It is called very often, and this is cheaper than a read.
            return
        with suppress(BlockingIOError):
            data = os.read(self._pipe.fileno(), _PIPE_BYTES)
            self.size += len(data)
            self.listener(data)
            self._kept += data
            del self._kept[_KEPT_BYTES:-_KEPT_BYTES]

    def text(self) -> str:
        self.drain()
        return self._kept.decode(errors="backslashreplace")

    def close(self) -> None:
        self._pipe.close()


class Process:
    """One program and all its descendants. Only one may exist at a time.

    The grader adopts orphans, so even a process that detaches itself stays in sight: the family is
    every descendant of the grader that was not there before.
    """

    ceilings: ClassVar[dict[int, int]] = {}  # resource limits that a sandbox adds, by RLIMIT_

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        descriptors: int,
        env: Mapping[str, str],
        *,
        under: Sequence[str] = (),
        inherits: Sequence[int] = (),
        stdin: int = subprocess.DEVNULL,
        without: Collection[str] = (),
    ) -> None:
        """`under` is a command to put before it, and `inherits` are descriptors to leave open.
        It does not get the grader's environment variables that are named in `without`."""

        def prepare() -> None:
            # An ignored or blocked signal survives exec, and would hide a SIGPIPE bug.
            for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for kind, most in self.ceilings.items():
                hard = resource.getrlimit(kind)[1]
                resource.setrlimit(kind, (most if hard < 0 else min(most, hard),) * 2)
            with suppress(OSError):  # If memory runs out, it is not the grader that should go.
                Path("/proc/self/oom_score_adj").write_text("1000")
            kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
            kernel.fix_addresses()
            with suppress(OSError):  # With huge pages, a few bytes could count as 2 MiB.
                kernel.prctl(kernel.PR_SET_THP_DISABLE, 1)

        machine.require_procfs()
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        self._strangers = set(procfs.children(os.getpid()))
        self._child = subprocess.Popen(
            [*under, *command],
            cwd=folder,
            env={**{n: v for n, v in os.environ.items() if n not in without}, **ENGLISH, **env},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=inherits,
            start_new_session=True,
            preexec_fn=prepare,  # noqa: PLW1509 - the grader has no other thread
        )
        self.pid = self._child.pid
        self.program = command[0]
        self.folder = folder
        self.stdout = Output(self._child.stdout)
        self.stderr = Output(self._child.stderr)

    @property
    def status(self) -> int | None:
        """None while it runs; then its exit status, or minus the signal that killed it."""
        if self._child.returncode is None:
            # Look before reaping: Popen would take a single-step's stop for an exit.
            event = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if event and event.si_code != os.CLD_TRAPPED:
                self._child.wait()
        return self._child.returncode

    def family(self) -> list[int]:
        """Its processes, zombies and tracer included."""
        pids = []
        for pid in set(procfs.children(os.getpid())) - self._strangers:
            # An orphan that has ended is the grader's to reap, as it would be init's.
            if pid == self.pid or not self._reap(pid):
                pids.append(pid)
        for pid in pids:
            pids.extend(procfs.children(pid))
        return pids

    def threads(self) -> list[procfs.Thread]:
        return [thread for pid in self.family() for thread in procfs.threads(pid)]

    def kill(self) -> None:
        # The group first: that stops a program which forks faster than its family can be listed.
        with suppress(ProcessLookupError):
            if self.status is None:
                os.killpg(self.pid, signal.SIGKILL)
        while self.status is None or self.family():
            for pid in self.family():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            # A thread that the grader was stepping must be reaped before its process can be.
            for thread in self.threads():
                if thread.tid != self.pid:
                    self._reap(thread.tid)
            time.sleep(0.0005)
        self.stdout.close()
        self.stderr.close()

    @staticmethod
    def _reap(pid: int) -> bool:
        try:
            return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG) is not None
        except ChildProcessError:
            return False


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}."
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}."


def become(command: Sequence[str | Path]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], tuple(command))


def compiler_environment(scratch: str) -> dict[str, str]:
    """As under Bazel, nothing of the user's own toolchain reaches the compiler."""
    return {"PATH": f"{TOOLS}:{mingw_folder()}/bin:/usr/bin:/bin", "TMPDIR": scratch}
