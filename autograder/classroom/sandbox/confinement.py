"""All that a job may touch and use. bubblewrap enforces it, or failing that Landlock."""

import os
import resource
from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.classroom.sandbox import landlock
from autograder.rig.patience import THREADS
from autograder.system import processor

JOB_SECONDS = 3600
# Not share/: Bazel's outputs are there, and so the compiled reference is.
TOOL_FOLDERS = ("bin", "include", "lib", "libexec", processor.THIS.triple)

_SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_DEVICES = [f"/dev/{name}" for name in ("null", "zero", "random", "urandom")]
_BUILD_BYTES, _SCRATCH_BYTES, _FILE_BYTES = 2**29, 2**30, 2**30
_WAITING_SIGNALS = 4096  # so that one student's cannot fill the queue of the user who is grading


def readable(tools: Path, grader: Path, more: Sequence[Path] = ()) -> list[str]:
    return [*_SYSTEM, *map(str, [*(tools / name for name in TOOL_FOLDERS), grader, *more])]


def limits(*, own_count: bool) -> Iterator[tuple[int, int]]:
    """`own_count`: its processes are counted apart from the rest of the machine's."""
    yield resource.RLIMIT_FSIZE, _FILE_BYTES
    yield resource.RLIMIT_SIGPENDING, _WAITING_SIGNALS
    if own_count:
        yield resource.RLIMIT_NPROC, THREADS + 50  # Past the rig's, so that it is noticed.


def bubblewrap(tools: Path, grader: Path, more: Sequence[Path] = ()) -> list[str]:
    """What to put before a command."""
    return [
        str(tools / "bin/bwrap"),
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--as-pid-1", "--die-with-parent", "--new-session"),
        *("--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp"),
        *("--size", str(_BUILD_BYTES), "--tmpfs", "/lab-build", "--chdir", "/lab-build"),
        *(w for path in readable(tools, grader, more) for w in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]


def confine_this_process(paths: Sequence[str]) -> None:
    """`paths` are those that `readable` gave."""
    if landlock.version():
        landlock.confine([*paths, "/proc"], [".", os.environ["TMPDIR"], *_DEVICES])
