"""Readings from /proc. A process may end at any moment, and then reads as empty."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PF_EXITING = 0x4
_GONE = (FileNotFoundError, ProcessLookupError)


@dataclass(frozen=True)
class Thread:
    pid: int
    tid: int
    state: str  # R running, S asleep, D in the kernel, T stopped, t held by a tracer, Z zombie
    cpu_seconds: float
    is_exiting: bool = False  # true from before it closes its descriptors


@dataclass(frozen=True)
class Registration:
    """One entry of an epoll instance's interest list."""

    fd: int
    events: int
    inode: int


def _read(path: str) -> str:
    try:
        with open(f"/proc/{path}", "rb", buffering=0) as file:
            return file.read().decode(errors="replace")
    except _GONE:
        return ""


def _numbers_in(folder: str) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{folder}")]
    except (*_GONE, PermissionError):  # A zombie's fd folder belongs to root.
        return []


def _field(path: str, name: str) -> str:
    match = re.search(rf"^{name}:\s*(\S+)", _read(path), re.MULTILINE)
    return match[1] if match else "0"


def thread_ids(pid: int) -> list[int]:
    return _numbers_in(f"{pid}/task")


def state_of(tid: int) -> str:
    """As in Thread. One that has gone counts as a zombie."""
    return _field(f"{tid}/status", "State").replace("0", "Z")


def cpu_ns(pid: int) -> int:
    """Of all its threads, by the clock that clock_getcpuclockid() would give."""
    with suppress(OSError):
        return time.clock_gettime_ns(~pid << 3 | 2)
    return 0


def threads(pid: int) -> list[Thread]:
    found = []
    for tid in thread_ids(pid):
        # The program's name comes before the state, and may itself hold spaces and brackets.
        if fields := _read(f"{pid}/task/{tid}/stat").rpartition(")")[2].split():
            cpu = (int(fields[11]) + int(fields[12])) / _TICKS_PER_SECOND
            found.append(Thread(pid, tid, fields[0], cpu, bool(int(fields[6]) & _PF_EXITING)))
    return found


def children(pid: int) -> list[int]:
    return [child for tid in thread_ids(pid) for child in children_of_thread(pid, tid)]


def children_of_thread(pid: int, tid: int) -> list[int]:
    return [int(child) for child in _read(f"{pid}/task/{tid}/children").split()]


def processes_of(user: int) -> list[int]:
    """Zombies are left out."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    owned = [pid for pid in pids if _field(f"{pid}/status", "Uid") == str(user)]
    return [pid for pid in owned if any(each.state != "Z" for each in threads(pid))]


def process_of(tid: int) -> int:
    return int(_field(f"{tid}/status", "Tgid"))


def tracer_of(pid: int) -> int:
    return int(_field(f"{pid}/status", "TracerPid"))


def _in_mask(tid: int, mask: str, number: int) -> bool:
    return bool(int(_field(f"{tid}/status", mask), 16) >> (number - 1) & 1)


def signal_is_pending(pid: int, number: int) -> bool:
    return _in_mask(pid, "ShdPnd", number)


def would_handle(tid: int, number: int) -> bool:
    return _in_mask(tid, "SigCgt", number) and not _in_mask(tid, "SigBlk", number)


def room_for_signals() -> int:
    """How many more may wait. The count is of all this user's processes."""
    waiting, _, limit = _field("self/status", "SigQ").partition("/")
    return int(limit or 0) - int(waiting)


def loaded_at(pid: int) -> int:
    """The address of a program's first mapping."""
    return int(_read(f"{pid}/maps").partition("-")[0] or "0", 16)


def times_slept(tid: int) -> int:
    return int(_field(f"{tid}/status", "voluntary_ctxt_switches"))


def resident_bytes(pid: int) -> int:
    """Memory that the process has written to. Cheap, and off by up to a few hundred KiB."""
    return int(_field(f"{pid}/status", "RssAnon")) * 1024


def held_bytes(pid: int) -> int:
    """The same, with the shared memory that it has touched."""
    sizes = re.findall(r"^Rss(?:Anon|Shmem):\s*(\d+)", _read(f"{pid}/status"), re.MULTILINE)
    return sum(map(int, sizes)) * 1024


def exact_resident_bytes(pid: int) -> int:
    """Memory that the process has written to, to the page."""
    return int(_field(f"{pid}/smaps_rollup", "Anonymous")) * 1024


def own_share_bytes(pid: int) -> int:
    """The same, with each page that fork() left shared split between its sharers."""
    return int(_field(f"{pid}/smaps_rollup", "Pss_Anon")) * 1024


def page_table_bytes(pid: int) -> int:
    return int(_field(f"{pid}/status", "VmPTE")) * 1024


def address_space_bytes(pid: int) -> int:
    return int(_field(f"{pid}/status", "VmSize")) * 1024


def descriptors(pid: int) -> list[int]:
    return _numbers_in(f"{pid}/fd")


def _target(pid: int, fd: int) -> str:
    with suppress(*_GONE, PermissionError):
        return os.readlink(f"/proc/{pid}/fd/{fd}")
    return ""


def socket_inode(pid: int, fd: int) -> int | None:
    match = re.fullmatch(r"socket:\[(\d+)\]", _target(pid, fd))
    return int(match[1]) if match else None


def is_eventfd(pid: int, fd: int) -> bool:
    return _target(pid, fd) == "anon_inode:[eventfd]"


def sockets(pid: int) -> dict[int, int]:
    """The inode of each descriptor that is a socket."""
    return {fd: inode for fd in descriptors(pid) if (inode := socket_inode(pid, fd))}


def has_flag(pid: int, fd: int, flag: int) -> bool:
    return bool(int(_field(f"{pid}/fdinfo/{fd}", "flags"), 8) & flag)


def is_nonblocking(pid: int, fd: int) -> bool:
    return has_flag(pid, fd, os.O_NONBLOCK)


def ring_operations(pid: int, fd: int) -> list[int] | None:
    """The opcode of each of an io_uring's operations that is waiting for its socket."""
    _, heading, listed = _read(f"{pid}/fdinfo/{fd}").partition("PollList:")
    opcodes = re.findall(r"op=(\d+), task_works", listed)
    return [int(each) for each in opcodes] if heading else None


def registrations(pid: int, epoll_fd: int) -> list[Registration]:
    entries = re.findall(
        r"^tfd: +(\d+) events: +(\w+) .* ino:(\w+)", _read(f"{pid}/fdinfo/{epoll_fd}"), re.MULTILINE
    )
    return [Registration(int(fd), int(events, 16), int(ino, 16)) for fd, events, ino in entries]


def far_end(server_port: int, client_port: int) -> tuple[int, int] | None:
    """The inode of the server's end of a connection (0 until accepted), and its unread bytes.

    The kernel may skip rows while other programs open sockets: use this to explain, not to judge.
    """
    with Path("/proc/net/tcp").open() as table:
        for row in map(str.split, table):
            if row[1].endswith(f":{server_port:04X}") and row[2].endswith(f":{client_port:04X}"):
                return int(row[9]), int(row[4].partition(":")[2], 16)
    return None


def queues(port: int) -> set[tuple[str, ...]]:
    """Each TCP socket to or from that port that has bytes waiting, with how many."""
    ending = f":{port:04X}"
    with Path("/proc/net/tcp").open() as table:
        rows = [line.split() for line in table if f"{ending} " in line]
    return {(*row[1:3], row[4]) for row in rows if row[4] != "00000000:00000000"}
