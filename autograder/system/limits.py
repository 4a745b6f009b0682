"""How much memory and how many tasks this process may have, in a container too."""

import os
import re
import resource
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
_MEMORY_FILES = ("memory.max", "memory.limit_in_bytes")


def most_tasks() -> int:
    limits = [*_numbers_in(PROC / "sys/kernel", ["pid_max", "threads-max"])]
    limits += [each for each in resource.getrlimit(resource.RLIMIT_NPROC)[:1] if each >= 0]
    return min(*limits, *_cgroup_limits(["pids.max"]))


def total_bytes() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *_cgroup_limits(_MEMORY_FILES)])


def free_bytes() -> int:
    [kib] = re.findall(r"MemAvailable: +(\d+)", (PROC / "meminfo").read_text())
    return min(int(kib) * 1024, total_bytes())


def _cgroup_limits(files: Sequence[str]) -> Iterator[int]:
    """Of this process's control groups, and of those above them."""
    with suppress(FileNotFoundError):  # The kernel has none.
        for line in (PROC / "self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            for each in (Path(group), *Path(group).parents):
                yield from _numbers_in(Path(f"{CGROUPS}/{controller}{each}"), files)


def _numbers_in(folder: Path, files: Sequence[str]) -> Iterator[int]:
    for name in files:
        with suppress(OSError, ValueError):  # It is missing, or says "max".
            yield int((folder / name).read_text())
