"""A client of an echo server. It checks every byte that comes back."""

import errno
import fcntl
import random
import select
import socket
import struct
from collections.abc import Mapping
from contextlib import suppress

from autograder.errors import Cause, Failure, Unavailable
from autograder.rig.patience import PATIENCE, Patience
from autograder.rig.server import Server
from autograder.system import loopback
from autograder.system.machine import LOOPBACK_REMEDY

CHUNK = 64 * 1024

LISTENER_CLOSED = Cause(
    "listener_closed", "The listening socket has been closed, or the wrong port was announced."
)
_SIOCOUTQNSD = 0x894B
# Treating data as text should fail binary_data whatever the seed, and no other check by chance.
_HARMLESS = bytes(range(ord("0"), ord("0") + 64)) * 4


class Client:
    """Nothing here blocks: every wait goes through the server's patience."""

    def __init__(self, server: Server, source: random.Random, *, narrow: bool = False) -> None:
        self._server = server
        self._source = source
        self._owed = bytearray()
        self.name = "It"  # what a failure calls it
        self.sent = 0
        self.received = 0
        self.settled = 0  # bytes of earlier exchanges, which a failure leaves out of its count
        self.ended = ""  # "closed" or "reset", once the server has done that
        self.socket = loopback.client_socket(narrow=narrow)
        self.socket.bind((loopback.source_address(self.socket.fileno()), 0))

    @property
    def owed(self) -> int:
        return len(self._owed)

    def delivered(self) -> int:
        """How many of the bytes that it has sent have reached the server's socket."""
        unsent: int = struct.unpack("i", fcntl.ioctl(self.socket, _SIOCOUTQNSD, bytes(4)))[0]
        return self.sent - unsent

    def connect(self) -> bool:
        """Returns False if the server's listen queue is full: the kernel then ignores the SYN."""
        error = self.socket.connect_ex(("127.0.0.1", self._server.port))
        if error == errno.EINPROGRESS:
            if not self._poller(select.POLLOUT).poll(5):
                return False
            error = self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if error == errno.ECONNREFUSED:
            raise Failure("The connection was refused.", likely=LISTENER_CLOSED)
        if error in {errno.ECONNRESET, errno.EPIPE}:
            self.ended = "reset"
        elif error:
            raise Unavailable(
                f"This machine cannot connect over loopback ({errno.errorcode[error]}). "
                f"{LOOPBACK_REMEDY}"
            )
        return True

    # Single steps, which never wait for an answer

    def push(self, data: int | bytes) -> int:
        """Sends what the socket will take of `data`, or of that many random bytes."""
        if not self.sent:
            self._server.keep_pace()
        if isinstance(data, int):
            data = self._source.randbytes(min(data, CHUNK)).translate(_HARMLESS)
        try:
            count = self.socket.send(data, socket.MSG_NOSIGNAL)
        except BlockingIOError:
            return 0
        except ConnectionError:
            self.ended = "reset"
            return 0
        self._owed += data[:count]
        self.sent += count
        return count

    def pull(self, limit: int = 4 * CHUNK) -> int:
        """Receives and checks what has arrived, up to `limit` bytes."""
        try:
            data = self.socket.recv(limit)
        except BlockingIOError:
            return 0
        except ConnectionError:
            self.ended = "reset"
            return 0
        if not data:
            self.ended = self.ended or "closed"
        elif not self._owed.startswith(data):
            raise self._corruption(data)
        del self._owed[: len(data)]
        self.received += len(data)
        return len(data)

    def acknowledge(self) -> None:
        """Sends now an ACK that the kernel was holding back, so that nothing changes by timer."""
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def half_close(self) -> None:
        # If the server has reset it, the next step will find that.
        with self._server.pacing_a_fin(), suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        with self._server.pacing_a_fin():
            self.socket.close()

    def reset(self) -> None:
        if self.socket.fileno() >= 0:
            self._server.keep_pace()
            loopback.reset_on_close(self.socket)
            self.socket.close()

    # Steps that wait

    def expect_progress(self, patience: Patience, moved: int) -> None:
        """One round of a scenario's own loop: if nothing `moved`, waits a little, or gives up."""
        if moved:
            patience.renew()
        elif self.ended or not patience.wait(self._poller(select.POLLIN)):
            raise self.shortfall()

    def echo(self, size: int = 64) -> None:
        exchange(self._server, {self: size})

    def collect(self) -> None:
        """Reads all that it is owed."""
        self.echo(0)

    def await_answer(self, seconds: float = PATIENCE) -> bool:
        """Waits for all that it is owed, or for the server to end the connection."""
        return self._server.comes_to(
            lambda: not self.pull() and (bool(self.ended) or not self.owed), seconds
        )

    def expect_close(self) -> None:
        self.collect()
        self._server.wait_until(
            lambda: not self.pull() and bool(self.ended),
            "It got everything back, but the server never closed the connection.",
        )

    def shortfall(self) -> Failure:
        """The failure to raise when it is still owed something that will not come."""
        back, due = self.received - self.settled, self.sent - self.settled
        got = f"{self.name} got back {back:,} of {due:,} bytes"
        if self.ended:
            return ClientFailure(self, f"{got}; then the server {self.ended} the connection.")
        return ClientFailure(self, f"{got}, and then nothing.")

    def _corruption(self, data: bytes) -> Failure:
        pairs = zip(data, self._owed, strict=False)
        at = next((i for i, (got, due) in enumerate(pairs) if got != due), len(self._owed))
        got, due = data[at : at + 8], self._owed[at : at + 8]
        if not due:
            return WrongBytes(
                f"It got back more than it had sent: {got.hex(' ')}.",
                likely=Cause(
                    "extra_bytes",
                    "Bytes are sent twice, or the count sent is not the count that was read.",
                ),
            )
        skipped = self._owed.find(got, at) - at if len(got) == 8 else 0
        right = self.received - self.settled + at
        return WrongBytes(
            f"After {right:,} right bytes it got {got.hex(' ')} in place of "
            f"{due.hex(' ')}." + (f" The server skipped {skipped:,} bytes." if skipped > 0 else ""),
            likely=Cause(
                "short_write_dropped",
                "Bytes that were read are never sent. A write may take only part of what it is "
                "given: keep the rest, and send it before anything newer.",
            )
            if skipped > 0
            else Cause(
                "wrong_bytes",
                "Bytes were repeated, changed, or taken from another client's buffer. Check how "
                "the counts from read and write are used; the data is not a C string.",
            ),
        )

    def _poller(self, events: int) -> "select.poll":
        poller = select.poll()
        poller.register(self.socket, events)
        return poller


class WrongBytes(Failure):
    """What came back is not what was sent."""


class ClientFailure(Failure):
    """A failure that concerns one connection, whose far end is worth a look."""

    def __init__(self, client: Client, seen: str) -> None:
        super().__init__(seen)
        self.client = client


def exchange(server: Server, sizes: Mapping[Client, int]) -> None:
    """Each client sends its number of bytes, all at once, and reads all that it is owed."""
    unsent = dict(sizes)
    patience = server.patience()
    while True:
        moved = 0
        poller = select.poll()
        for client, size in list(unsent.items()):
            pushed = client.push(size) if size else 0
            moved += pushed + client.pull()
            unsent[client] -= pushed
            if not unsent[client] and not client.owed:
                client.settled = client.sent
                del unsent[client]
            elif client.ended:
                raise client.shortfall()
            else:
                poller.register(client.socket, select.POLLIN | (select.POLLOUT if size else 0))
        if not unsent:
            return
        if moved:
            patience.renew()
        elif not patience.wait(poller):
            raise next(iter(unsent)).shortfall()
