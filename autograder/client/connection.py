"""One named connection. Nothing here waits, and nothing here fails: it notes what happened."""

import errno
import select
import socket
from contextlib import suppress

from autograder.client.quoting import amount, quoted
from autograder.system import loopback

KEPT_BYTES = 2**20  # of those that have arrived, and that no step has looked at
_CHUNK = 64 * 1024
_RECORD = 32
_FILLER = "abcdefghijklmnopqrstuvwxyzABCDEF"
_COMPARED_BYTES = 2**27  # A server that is not an echo server may never send them back.
_SAMPLE = 16


def generated(name: str, offset: int, count: int) -> bytes:
    """Text that says whose it is and where in the stream it lies, for a student in a debugger."""
    skip = offset % _RECORD
    places = range(offset - skip, offset + count, _RECORD)
    text = "".join([f"{name}:{place}:{_FILLER}"[:_RECORD] for place in places])
    return text[skip : skip + count].encode()


class Connection:
    def __init__(self, name: str, source: str, *, narrow: bool) -> None:
        self.name = name
        self.socket = loopback.client_socket(narrow=narrow)
        self.socket.bind((source, 0))
        self.reading = True
        self.half_closed = False
        self.ended = ""  # "closed" or "reset", once the server has done that
        self.sent = 0
        self.received = 0
        self.taken = 0  # of those received, by steps that read
        self.wanted = 0  # a step waits until it has received this many, even if it is not `reading`
        self.difference = ""  # the first, between what it sent and what it received
        self._owed = bytearray()
        self._latest = bytearray()
        self._text = b""
        self._to_generate = 0

    def connect(self, port: int) -> int:
        """Call it until it no longer returns EINPROGRESS."""
        error = self.socket.connect_ex(("127.0.0.1", port))
        if error in {errno.ECONNRESET, errno.EPIPE}:
            self.ended = "reset"
        same = {errno.EALREADY: errno.EINPROGRESS, errno.EISCONN: 0}
        return 0 if self.ended else same.get(error, error)

    @property
    def events(self) -> int:
        """What it wants to hear of."""
        reads = not self.ended and (self.reading or self.received < self.wanted)
        return select.EPOLLIN * reads | select.EPOLLOUT * bool(self.unsent)

    # Sending

    @property
    def unsent(self) -> int:
        return 0 if self.ended == "reset" else len(self._text) + self._to_generate

    def queue(self, data: bytes | int) -> None:
        """In place of whatever is still unsent."""
        self._text, self._to_generate = (b"", data) if isinstance(data, int) else (data, 0)

    def push(self) -> int:
        if not self.unsent:
            return 0
        if not self._text:
            self._text = generated(self.name, self.sent, min(self._to_generate, _CHUNK))
            self._to_generate -= len(self._text)
        try:
            count = self.socket.send(self._text, socket.MSG_NOSIGNAL)
        except BlockingIOError:
            return 0
        except OSError:
            self.ended = "reset"
            return 0
        if len(self._owed) > _COMPARED_BYTES:
            self.difference = f"is owed over {_COMPARED_BYTES >> 20} MiB, too much to compare"
            self._owed.clear()
        if not self.difference:
            self._owed += self._text[:count]
        self._text = self._text[count:]
        self.sent += count
        return count

    def half_close(self) -> None:
        self.half_closed = True
        with suppress(OSError):  # It has been reset, and the next read will say so.
            self.socket.shutdown(socket.SHUT_WR)

    def acknowledge(self) -> None:
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    # Receiving

    def pull(self) -> int:
        if not self.events & select.EPOLLIN:
            return 0
        most = 4 * _CHUNK if self.reading else min(4 * _CHUNK, self.wanted - self.received)
        try:
            data = self.socket.recv(most)
        except BlockingIOError:
            return 0
        except OSError:
            self.ended = "reset"
            return 0
        if not data:
            self.ended = "closed"
        if not self.difference and not self._owed.startswith(data):
            self.difference = self._differing(data)
            self._owed.clear()
        del self._owed[: len(data)]
        self.received += len(data)
        self._latest += data
        del self._latest[: -min(KEPT_BYTES, self.untaken) or None]
        return len(data)

    def _differing(self, data: bytes) -> str:
        pairs = zip(data, self._owed, strict=False)
        at = next((i for i, (got, due) in enumerate(pairs) if got != due), len(self._owed))
        got, due = quoted(data[at : at + _SAMPLE]), self._owed[at : at + _SAMPLE]
        if not due:
            return f"got back more than it had sent: {got}"
        return (
            f"got {got} in place of {quoted(due)}, after {amount(self.received + at, 'right byte')}"
        )

    @property
    def untaken(self) -> int:
        return self.received - self.taken

    def since(self, offset: int) -> bytes | None:
        """What has arrived from that place in the stream on; None if it is no longer kept."""
        start = len(self._latest) - (self.received - offset)
        return bytes(self._latest[start:]) if start >= 0 else None

    def state(self) -> str:
        parts = [f"sent {amount(self.sent)}", f"got {self.received:,}"]
        parts += ["not reading"] * (not self.reading) + ["half-closed"] * self.half_closed
        parts += [f"{self.ended} by the server"] * bool(self.ended)
        return ", ".join(parts if len(parts) > 2 else [*parts, "open"])
