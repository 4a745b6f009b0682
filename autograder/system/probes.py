"""Tries each thing that the course asks of a machine. A probe returns, or raises Lacking."""

import errno
import fcntl
import os
import re
import select
import signal
import socket
import struct
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.errors import Unavailable
from autograder.paths import TOOLS, cache_folder
from autograder.system import kernel, machine, processor, procfs, sockets, windows
from autograder.system.loopback import source_address
from autograder.system.process import SANITIZER_OPTIONS, compiler_environment, describe_exit
from autograder.system.stepper import Stepper

_HUNG_SECONDS = 60
_FEWEST_STEPS, _MAX_STEPS = 10, 100_000  # for `cat` to pass on one byte
_RING_ENTRIES = 256  # as in lab 08
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1

# Its argument names the bug to commit. It has only C headers, which compile at once.
_PLANTED_BUGS = """\
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int shared, written;

void* write_first(void*) {
  shared = 1;
  __atomic_store_n(&written, 1, __ATOMIC_RELAXED);
  return nullptr;
}

int main(int argc, char** argv) {
  if (!strcmp(argv[1], "overrun")) static_cast<char*>(malloc(1))[argc] = 0;
  if (!strcmp(argv[1], "overflow")) shared = INT_MAX - 1 + argc;
  if (!strcmp(argv[1], "race")) {
    pthread_t thread;
    pthread_create(&thread, nullptr, write_first, nullptr);
    // TSan can miss two writes at the same instant. This parts them, and synchronises nothing.
    while (!__atomic_load_n(&written, __ATOMIC_RELAXED)) sched_yield();
    shared = 2;
    pthread_join(thread, nullptr);
  }
}
"""


class Lacking(Exception):
    def __init__(self, seen: str, remedy: str) -> None:
        super().__init__(seen)
        self.seen = seen
        self.remedy = remedy


def tracing() -> None:
    if fault := machine.tracing_fault():
        raise Lacking(f"strace could not trace its child: {fault}", machine.PTRACE_REMEDY)


def stepping() -> None:
    with _failing_as("Single-stepping a child", machine.PTRACE_REMEDY), _cat() as (pid, into, out):
        stepper = Stepper(pid)
        stepper.run(_MAX_STEPS, lambda: True)
        os.write(into, b".")
        steps = stepper.run(_MAX_STEPS, lambda: bool(select.select([out], [], [], 0)[0]))
    if len(steps) < _FEWEST_STEPS:
        seen = "The processor does not stop after each instruction when it is asked to."
        raise Lacking(seen, machine.EMULATION_REMEDY)


def address_sanitizer() -> None:
    reports = {"overrun": "heap-buffer-overflow", "overflow": "signed integer overflow"}
    _sanitizer("address,undefined", reports)


def thread_sanitizer() -> None:
    _sanitizer("thread", {"race": "data race"})


def descriptors() -> None:
    needed = machine.FULL_GRADE_DESCRIPTORS
    if (limit := machine.raise_descriptor_limit()) < needed:
        raise Lacking(f"The hard limit (`ulimit -Hn`) is {limit:,}.", machine.DESCRIPTOR_REMEDY)
    with (
        _failing_as(f"Opening the {needed:,}th", machine.DESCRIPTOR_REMEDY),
        open(os.devnull, "rb") as file,
    ):
        os.close(fcntl.fcntl(file, fcntl.F_DUPFD, needed - 1))


def children() -> None:
    name = "/proc/PID/task/TID/children"
    with _failing_as(f"Reading {name}", machine.PROCFS_REMEDY), _cat() as (pid, _, _):
        if str(pid) not in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
            raise Lacking(f"{name} leaves out a child.", machine.PROCFS_REMEDY)


def loopback() -> None:
    source = source_address(-1)
    with (
        _failing_as(f"Connecting from {source} to 127.0.0.1", machine.LOOPBACK_REMEDY),
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        socket.create_connection(listener.getsockname(), 5, (source, 0)).close()


def signal_queue() -> None:
    if (room := procfs.room_for_signals()) < machine.FULL_GRADE_SIGNALS:
        seen = f"There is room for {max(room, 0):,} signals to wait."
        raise Lacking(seen, machine.SIGNAL_REMEDY)


def socket_diag() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as client:
        with _failing_as("Connecting over loopback", machine.LOOPBACK_REMEDY):
            client.settimeout(_HUNG_SECONDS)
            client.connect(listener.getsockname())
            accepted = listener.accept()[0]
        with accepted, _failing_as("Asking about a connection", machine.SOCKET_DIAG_REMEDY):
            if not sockets.progress(listener.getsockname(), client.getsockname()):
                raise Lacking("The kernel gave no answer.", machine.SOCKET_DIAG_REMEDY)


def io_uring() -> None:
    if status := _in_child(lambda: kernel.try_io_uring(_RING_ENTRIES)):
        sysctl = Path("/proc/sys/kernel/io_uring_disabled")  # since Linux 6.6
        disabled = int(sysctl.read_text()) if sysctl.exists() else 0
        filtered = "Seccomp:\t2" in Path("/proc/self/status").read_text(errors="replace")
        raise explain_io_uring(status, disabled=disabled, filtered=filtered)


def multishot() -> None:
    """DEFER_TASKRUN is from Linux 6.1. Multishot requests and buffer rings are older than that."""
    flags = kernel.IORING_SETUP_SINGLE_ISSUER | kernel.IORING_SETUP_DEFER_TASKRUN
    if status := _in_child(lambda: kernel.try_io_uring(_RING_ENTRIES, flags)):
        seen = f"Setting up a ring for one thread {_ending(status)}"
        raise Lacking(seen, "Only the optional task needs that. It takes Linux 6.1 or later.")


def wine() -> None:
    if not processor.THIS.triple.startswith("x86_64"):
        seen = "Its programs are for Windows on x86-64, and this is an Arm machine."
        raise Lacking(seen, "Do this lab on an x86-64 machine. No other lab needs it.")
    if not windows.has_wine():
        raise Lacking("Wine is not installed.", machine.WINE_REMEDY)


def explain_io_uring(status: int, *, disabled: int, filtered: bool) -> Lacking:
    """The sysctl and a seccomp filter both give EPERM, so this names whichever are in force."""
    seen, remedies = [f"Setting up a ring {_ending(status)}"], []
    if status == errno.ENOSYS:
        seen.append("The kernel has no io_uring, or too old a one, or a sandbox hides it.")
        remedies.append(machine.IO_URING_KERNEL_REMEDY)
    if status == errno.EPERM and disabled:
        seen.append(f"The sysctl kernel.io_uring_disabled is {disabled}.")
        remedies.append(machine.IO_URING_SYSCTL_REMEDY)
    if status in {errno.EPERM, -signal.SIGSYS} and filtered:
        seen.append("A seccomp filter is in force.")
        remedies.append(machine.IO_URING_SECCOMP_REMEDY)
    return Lacking(" ".join(seen), " ".join(remedies) or machine.IO_URING_OTHER_REMEDY)


def namespaces() -> None:
    def enter() -> None:
        user = os.geteuid()
        os.unshare(os.CLONE_NEWUSER | os.CLONE_NEWNET | os.CLONE_NEWNS | os.CLONE_NEWPID)
        # Ubuntu lets them be made, and refuses only their use.
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        kernel.make_mounts_private()
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", _IFF_UP))
        # Linux refuses a new /proc while parts of the old one are hidden, as they are in Docker.
        if status := _in_child(kernel.mount_procfs):
            raise OSError(status, "mount")

    if status := _in_child(enter):
        raise Lacking(f"A child that tried to use them {_ending(status)}", machine.NAMESPACE_REMEDY)


def linux_folder(folder: Path) -> None:
    """For WSL. This goes by the path, since only a Windows program could try the events."""
    if drive := re.match(r"/mnt/([a-z])/", f"{folder}/"):
        seen = f"The course is on Windows' drive {drive[1].upper()}:."
        raise Lacking(seen, machine.WINDOWS_DRIVE_REMEDY)


_FOR_A_MODEL = {e.__name__: e for e in (signal_queue, socket_diag, io_uring, multishot, wine)}


def require(needs: Iterable[str]) -> None:
    """Raises Unavailable unless each of a model's needs is met."""
    for name in needs:
        try:
            _FOR_A_MODEL[name]()
        except Lacking as lack:
            raise Unavailable(f"This lab needs {name}. {lack.seen} {lack.remedy}") from lack


def _sanitizer(kinds: str, reports: Mapping[str, str]) -> None:
    """A correct run must succeed, and each planted bug must be reported."""
    # In the cache, as the labs' programs are: /tmp may be mounted noexec.
    with (
        _failing_as("Building a small program", machine.COMPILER_REMEDY),
        TemporaryDirectory(prefix="doctor-", dir=cache_folder()) as folder,
    ):

        def run(*command: str | Path, env: Mapping[str, str]) -> tuple[int, str]:
            try:
                done = subprocess.run(
                    command,
                    cwd=folder,
                    env=env,
                    capture_output=True,
                    timeout=_HUNG_SECONDS,
                    preexec_fn=kernel.fix_addresses,
                    check=False,
                )
            except subprocess.TimeoutExpired as error:
                seen = f"{Path(command[0]).name} did not end in {_HUNG_SECONDS} s."
                raise Lacking(seen, machine.SANITIZER_REMEDY) from error
            return done.returncode, done.stderr.decode(errors="replace")

        Path(folder, "probe.cc").write_text(_PLANTED_BUGS)
        clean = compiler_environment(folder)
        flags = [f"-fsanitize={kinds}", "-fno-sanitize-recover=all", "-pthread"]
        status, errors = run(TOOLS / "g++", *flags, "probe.cc", "-o", "probe", env=clean)
        if status:
            raise Lacking(f"g++ {_last_words(status, errors)}", machine.COMPILER_REMEDY)
        # Looking up the line numbers for a report would take longer than all the rest.
        options = {name: f"{value}:symbolize=0" for name, value in SANITIZER_OPTIONS.items()}
        env = {**os.environ, **options}
        status, errors = run("./probe", "nothing", env=env)
        if status:
            seen = f"A correct program {_last_words(status, errors)}"
            raise Lacking(seen, machine.SANITIZER_REMEDY)
        for bug, report in reports.items():
            status, errors = run("./probe", bug, env=env)
            if report not in errors:
                seen = f"A planted {bug} was not reported. It {_last_words(status, errors)}"
                raise Lacking(seen, machine.SANITIZER_REMEDY)


def _last_words(status: int, errors: str) -> str:
    said = re.sub(r"==\d+==", "", errors).strip().partition("\n")[0]
    return describe_exit(status) + (f" It said: {said[:200]}" if said else "")


@contextmanager
def _failing_as(action: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        ending = _ending(error.errno) if error.errno else f"failed: {error!r}."
        raise Lacking(f"{action} {ending}", remedy) from error


@contextmanager
def _cat() -> Iterator[tuple[int, int, int]]:
    """A child that has started up and waits: its pid, and the descriptors into it and out of it."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        into, out = child.stdin.fileno(), child.stdout.fileno()
        try:
            os.write(into, b".")
            os.read(out, 1)
            yield child.pid, into, out
        finally:
            os.kill(child.pid, signal.SIGKILL)  # Popen.kill would take a step's stop for an exit.


def _in_child(action: Callable[[], object]) -> int:
    """For what cannot be undone, or may be fatal. Returns 0, an errno, or minus a signal."""
    if not (pid := os.fork()):
        status = errno.EIO
        try:
            action()
            status = 0
        except OSError as error:
            status = error.errno or status
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _ending(status: int) -> str:
    if status < 0:
        return describe_exit(status)
    return f"failed with {errno.errorcode.get(status, status)} ({os.strerror(status)})."
