"""Finds the process that listens on a port, among this user's, and looks at its sockets."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from autograder.system import procfs

_LISTENING = "0A"
_REACHED_BY_LOOPBACK = ("0100007F", "00000000")


def _listening() -> dict[int, str]:
    """The address of each listening socket, by its inode. The kernel lists these first."""
    found = {}
    with suppress(OSError), Path("/proc/net/tcp").open() as table:
        next(table)
        for row in map(str.split, table):
            if row[3] != _LISTENING:
                break
            found[int(row[9])] = row[1]
    return found


def process_on(port: int) -> int | None:
    """Of several that share the socket, the parent."""
    wanted = {f"{host}:{port:04X}" for host in _REACHED_BY_LOOPBACK}
    inodes = {inode for inode, address in _listening().items() if address in wanted}
    pids = procfs.processes_of(os.getuid()) if inodes else []
    holders = {pid for pid in pids if inodes & set(procfs.sockets(pid).values())}
    children = {child for pid in holders for child in procfs.children(pid)}
    return min(holders - children - {os.getpid()}, default=None)


def connections_held(pids: Iterable[int]) -> int:
    """/proc/net/tcp would not do: it leaves out a socket that has been reset but not closed."""
    held = set()
    for pid in pids:
        for fd, inode in procfs.sockets(pid).items():
            with suppress(OSError):
                if os.getxattr(f"/proc/{pid}/fd/{fd}", "system.sockprotoname").startswith(b"TCP"):
                    held.add(inode)
    return len(held - set(_listening()))


def name_of(pid: int) -> str:
    with suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
    return ""


def is_in_the_foreground(pid: int) -> bool:
    """Whether it leads the job that has its terminal."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
        return int(fields[5]) == pid
    return False
