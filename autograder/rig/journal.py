"""A Windows program's calls, as the grader's half in labs/common/wine writes them down."""

import ctypes
import ipaddress
import mmap
from collections import Counter
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple, get_args

type Target = Literal[
    "accept", "receive", "send", "open", "option", "port", "result", "release", "socket", "peer"
]


class Order(IntEnum):
    """What is to happen to the next call of some kind. As in journal.h."""

    NONE = 0
    FAIL_AT_ONCE = 1
    FAIL_LATER = 2
    STALL = 3
    STALL_THEN_SUCCEED = 4
    HOLDING = 5
    OVERTAKE = 6
    SUCCEED_AT_ONCE = 7
    STALL_PAST_CANCEL = 8


class _Shared(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int32) for name in (*get_args(Target.__value__), "repeats")),
        ("heap_bytes", ctypes.c_int64),
    )


class Entry(NamedTuple):
    thread: int
    event: str
    socket: int  # a serial number, which is never reused; or 0
    number: int  # a count of bytes, minus an error, or a port's handle
    text: str  # for a student; empty if another entry says it all
    stack: str

    @property
    def is_a_failure(self) -> bool:
        """Of an operation, whether at once or in its packet."""
        is_a_packet = self.event.startswith("done_")
        return self.event == "refused" or (is_a_packet and self.number < 0)


class Journal:
    """Its attributes are as of the last `read`."""

    def __init__(self, drive_c: Path) -> None:
        (drive_c / "journal").touch()
        (drive_c / "shared").write_bytes(bytes(mmap.PAGESIZE))
        self._file = (drive_c / "journal").open("rb", buffering=0)
        with (drive_c / "shared").open("r+b") as file:
            self._shared = _Shared.from_buffer(mmap.mmap(file.fileno(), 0))
        self._rest = b""
        self.entries: list[Entry] = []
        self.open: set[int] = set()
        self.clients: set[int] = set()  # of those
        self.in_flight: Counter[tuple[int, str]] = Counter()  # by socket and kind
        self._by_peer: dict[int, int] = {}

    def read(self) -> "Journal":
        *lines, self._rest = (self._rest + (self._file.read() or b"")).split(b"\n")
        for line in lines:
            thread, event, socket, number, text, stack = line.decode(errors="replace").split("\t")
            self._add(Entry(int(thread), event, int(socket), int(number), text, stack))
        return self

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        stage, _, kind = entry.event.partition("_")
        if stage in {"start", "done"}:
            self.in_flight[entry.socket, kind] += 1 if stage == "start" else -1
            if not self.in_flight[entry.socket, kind]:
                del self.in_flight[entry.socket, kind]
        elif stage == "open":
            self.open.add(entry.socket)
        elif stage == "client" and entry.socket:
            self.clients.add(entry.socket)
            self._by_peer[entry.number] = entry.socket
        elif stage == "close":
            self.open.discard(entry.socket)
            self.clients.discard(entry.socket)

    def mark(self) -> int:
        return len(self.read().entries)

    def since(self, mark: int, *events: str) -> list[Entry]:
        return [each for each in self.read().entries[mark:] if each.event in events]

    def socket_of(self, peer: tuple[str, int]) -> int:
        """The server's socket for the client at that address, or 0 if it has had none."""
        return self.read()._by_peer.get(int(ipaddress.IPv4Address(peer[0])) << 16 | peer[1], 0)

    @property
    def accepts_in_flight(self) -> int:
        return sum(count for (_, kind), count in self.in_flight.items() if kind == "accept")

    @property
    def heap_bytes(self) -> int:
        """All that the program has allocated and not freed."""
        return int(self._shared.heap_bytes)

    def give(self, target: Target, order: Order, times: int = 1) -> None:
        self._shared.repeats = times - 1
        setattr(self._shared, target, order)

    def release(self) -> None:
        """When the server next waits, its stalled sends succeed, and its results are posted."""
        self.give("result", Order.NONE)
        self.give("release", Order.SUCCEED_AT_ONCE)

    def waiting(self, target: Target) -> Order:
        """NONE once a call has taken the order."""
        return Order(getattr(self._shared, target))

    def close(self) -> None:
        self._file.close()
