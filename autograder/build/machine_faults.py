"""Whether a failed build is the machine's fault.

What the compiler said is no evidence, because the source can make it say anything. This goes by how
it ended, and by trying what it needs.
"""

import mmap
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from autograder.paths import TOOLS
from autograder.system.process import compiler_environment, describe_exit

# gcc exits with 1 for an error in the source, and also when its cc1plus is killed. With the shell
# that .bazelrc puts in between, it exits with 128 plus the signal's number.
_KILLED = 128
# An error; a source that the compiler gives up on; one so deeply nested that it overruns its stack.
_SOURCE_STATUSES = {1, 4, _KILLED + signal.SIGSEGV}
_DISK_BYTES, _MEMORY_BYTES = 2**26, 2**29  # more than one step of a lab's build takes
_HUNG_SECONDS = 120


def machine_fault(status: int, *folders: Path) -> str:
    """What is wrong with the machine, or nothing if the source is to blame.

    `status` is that of a step that failed, and `folders` are where it wrote.
    """
    if status not in _SOURCE_STATUSES:
        ending = describe_exit(_KILLED - status if status > _KILLED else status)
        return f"The compiler {ending} The machine may be short of memory."
    try:
        mmap.mmap(-1, _MEMORY_BYTES, mmap.MAP_PRIVATE).close()
    except OSError as error:
        return f"The compiler cannot have {_MEMORY_BYTES >> 20} MiB of memory: {error.strerror}."
    for folder in folders:
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                os.posix_fallocate(file.fileno(), 0, _DISK_BYTES)
        except OSError as error:
            return f"{_DISK_BYTES >> 20} MiB cannot be written in {folder}: {error.strerror}."
    return _fault_with_a_right_program(folders[0])


def _fault_with_a_right_program(folder: Path) -> str:
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            done = subprocess.run(
                [TOOLS / "g++", "-fuse-ld=bfd", "-x", "c++", "-", "-o", f"{scratch}/program"],
                input=b"#include <cstddef>\nint main() {}\n",
                env=compiler_environment(scratch),
                capture_output=True,
                timeout=_HUNG_SECONDS,
                check=False,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"The compiler cannot be run: {error}."
    if done.returncode:
        return f"Given a correct program, the compiler {describe_exit(done.returncode)}"
    return ""
