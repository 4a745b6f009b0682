"""A server that follows a script with one client, for a program that is itself a client.

The grader has one thread, so a script is a generator. It yields whenever it would have to wait, and
says whether anything has moved since it last did.
"""

import fcntl
import select
import socket
import struct
import termios
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self

from autograder.system import loopback, procfs

type Steps = Iterator[bool]
type Script = Callable[["ScriptedServer"], Steps]

_CHUNK = 1 << 20
_MAX_RECEIVED = 64 << 20  # A client that sends for ever is then left waiting.


class ScriptedServer:
    """With no script it only holds its port, which then refuses connections."""

    def __init__(self, script: Script | None, host: str) -> None:
        self._listener = _bound(host)
        self.host, self.port = self._listener.getsockname()
        self.listens = script is not None
        self.received = bytearray()
        self.awaits_the_end = False  # of the request
        self.request_ended = False
        self._connection: socket.socket | None = None
        self._client_port = 0
        self._steps: Steps = iter(())
        if script:
            self._listener.listen()
            self._steps = self._serve(script)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()
        if self._connection:
            self._connection.close()

    @property
    def has_accepted(self) -> bool:
        return self._connection is not None

    @property
    def has_a_client_waiting(self) -> bool:
        """A client may connect and leave before the server has had a turn."""
        poller = select.poll()
        poller.register(self._listener, select.POLLIN)
        return self.listens and bool(poller.poll(0))

    def advance(self) -> bool:
        """Does all that needs no waiting. Returns whether that was anything."""
        moved = False
        while next(self._steps, False):
            moved = True
        return moved

    def _serve(self, script: Script) -> Steps:
        while not self._connection:
            with suppress(BlockingIOError):
                self._connection, (_, self._client_port) = self._listener.accept()
            yield self.has_accepted
        self._connection.setblocking(False)
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(ConnectionError):  # The client has left. What it reports will show that.
            yield from script(self)
        self.awaits_the_end = False

    # What a script can do

    def read_some(self) -> Steps:
        """Waits for some bytes, or for the end of the stream."""
        assert self._connection
        while True:
            with suppress(BlockingIOError):
                if len(self.received) < _MAX_RECEIVED:
                    data = self._connection.recv(_CHUNK)
                    break
            yield False
        self.received += data
        self.request_ended = not data
        yield True

    def read_to_end(self) -> Steps:
        self.awaits_the_end = True
        while not self.request_ended:
            yield from self.read_some()
        self.awaits_the_end = False

    def send(self, data: bytes) -> Steps:
        assert self._connection
        rest = memoryview(data)
        while rest:
            count = 0
            with suppress(BlockingIOError):
                count = self._connection.send(rest, socket.MSG_NOSIGNAL)
            rest = rest[count:]
            yield count > 0

    def until_read(self) -> Steps:
        """Waits until the client's program has taken all that was sent."""
        assert self._connection
        least = None
        while True:
            answer = fcntl.ioctl(self._connection, termios.TIOCOUTQ, struct.pack("i", 0))
            [unacknowledged] = struct.unpack("i", answer)
            # A row that the kernel skips is there at the next look.
            theirs = procfs.far_end(self._client_port, self.port)
            left = unacknowledged + theirs[1] if theirs else None
            if left == 0:
                return
            moved = left is not None and (least is None or left < least)
            least = left if moved else least
            yield moved

    def hang_up(self, *, reset: bool) -> None:
        assert self._connection
        if reset:
            loopback.reset_on_close(self._connection)
        self._connection.close()


def _bound(host: str) -> socket.socket:
    """Its port's two bytes differ, or a client that forgot their order would pass by luck."""
    while True:
        holder = socket.socket()
        holder.bind((host, 0))
        port = holder.getsockname()[1]
        if port != socket.htons(port):
            holder.setblocking(False)
            return holder
        holder.close()
