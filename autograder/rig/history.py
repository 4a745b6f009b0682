"""What a server's latest calls show of one client's socket."""

from dataclasses import dataclass, field
from itertools import takewhile

from autograder.model.syscalls import ACCEPTS, READS, WRITES
from autograder.system.trace import Call

_BROKEN = {"ECONNRESET", "EPIPE"}
_MAX_KEPT = 2 * 65536  # A Connection stops reading before it owes this much.


@dataclass(frozen=True)
class History:
    """The reads and writes on one socket. The earliest may be missing."""

    calls: list[Call] = field(default_factory=list)

    @classmethod
    def of(cls, fd: int | None, calls: list[Call]) -> "History":
        """For the socket that has this number at the end of `calls`."""

        def is_its_time(call: Call) -> bool:
            return call.result != fd if call.name in ACCEPTS else not _closes(call, fd)

        since = list(takewhile(is_its_time, reversed(calls)))[::-1]
        return cls([call for call in since if call.fd == fd and call.name in READS | WRITES])

    @property
    def saw_the_end(self) -> bool:
        return any(call.name in READS and call.result == 0 for call in self.calls)

    @property
    def saw_it_break(self) -> bool:
        return any(call.error in _BROKEN for call in self.calls)

    @property
    def last_read_got_bytes(self) -> bool:
        reads = [call for call in self.calls if call.name in READS]
        return bool(reads) and reads[-1].succeeded

    @property
    def answered_last_read(self) -> bool:
        moved = [call for call in self.calls if call.succeeded]
        return bool(moved) and moved[-1].name in WRITES

    @property
    def last_write_fell_short(self) -> bool:
        writes = [call for call in self.calls if call.name in WRITES]
        return bool(writes) and (writes[-1].error == "EAGAIN" or _left_by(writes[-1]) > 0)

    @property
    def drops_bytes(self) -> bool:
        """Whether each write that left bytes was followed by one of just the newly read bytes.

        A server that keeps them would offer them again, alone or with the new ones behind them. If
        the two sizes are equal, it is dropping only once that adds up to more than it would keep.
        """
        left, fresh, refused, differed, lost = 0, 0, False, False, 0
        for call in self.calls:
            if call.name in READS:
                fresh += max(call.result or 0, 0)
                continue
            offered = _offered(call)
            if left and fresh and offered == fresh:
                differed, lost = differed or offered != left, lost + left
            elif left and (fresh or refused or offered != left):
                return False
            left, fresh, refused = _left_by(call), 0, bool(call.error)
        return differed or lost > _MAX_KEPT


def last_closed(calls: list[Call]) -> History:
    """The history of the descriptor that was closed last."""
    closes = [i for i, call in enumerate(calls) if call.name == "close"]
    return History.of(calls[closes[-1]].fd, calls[: closes[-1]]) if closes else History()


def _closes(call: Call, fd: int | None) -> bool:
    return call.name == "close" and call.fd == fd


def _offered(write: Call) -> int:
    """0 for a call that takes several buffers, whose sizes are not in the trace."""
    return int(write.arguments.split(", ")[2]) if write.name in {"write", "sendto"} else 0


def _left_by(write: Call) -> int:
    if write.result is None or write.error not in {"", "EAGAIN"}:
        return 0
    return max(_offered(write) - max(write.result, 0), 0)
