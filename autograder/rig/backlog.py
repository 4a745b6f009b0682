"""Backs a server up for certain.

How much the kernel buffers varies, and a sender that stalls may only be waiting for a timer. So the
client sends piece by piece, and a meter says how much the server has read and written.
"""

from autograder.rig.client import Client
from autograder.rig.meters import Meter, SocketMeter, TraceMeter
from autograder.rig.recording import Event
from autograder.rig.rig import Rig

_MAX_BYTES = 8 * 2**20


def bystander(rig: Rig) -> Client | None:
    """Checks that the server echoes at all. The client stays if one thread serves them all."""
    client = rig.first_client()
    if rig.model.single_threaded:
        return client
    client.close()
    return None


def catch_up(rig: Rig, other: Client | None) -> None:
    """Lets the server do all that it can. If it never sleeps, `other`'s echoes count its rounds."""
    rig.server.settle()
    if other:
        name, other.name = other.name, "Another client" if other.name == "It" else other.name
        with rig.server.recording.quietly(if_it_fails=[Event("echo", other.number, 1)]):
            for _ in range(3):
                other.echo(1)
        other.name = name


class Backlog:
    """A new client that sends and does not read, and what the server has done with its bytes."""

    def __init__(self, rig: Rig, other: Client | None) -> None:
        self._rig = rig
        self._other = other
        catch_up(rig, other)
        self._meter: Meter = (SocketMeter if rig.model.asynchronous else TraceMeter)(rig.server)
        self.client = rig.connect(narrow=True)

    @property
    def read(self) -> int:
        return self._meter.read

    @property
    def written(self) -> int:
        return self._meter.written

    def leave_owing(self, beyond: int = 0) -> Client:
        """Sends until the server has met a full socket, but is still willing to read.

        A packet can still make the kernel find room, so the debt must outlast several. Until the
        server has written `beyond` bytes it must outlast very many.
        """
        streak = 0
        while streak < (8 if self.written > beyond else 400) and self.client.sent < _MAX_BYTES:
            if not self._send(128 if streak else 8192):
                break
            streak = streak + 1 if self.read > self.written else 0
        return self.client

    def fill(self, more: int = _MAX_BYTES, piece: int = 16_000) -> bool:
        """Sends until the server stops reading, and returns True; or False after `more` bytes."""
        goal = self.client.sent + more
        patience = self._rig.server.patience()
        ignored = 0
        while ignored < 3:
            if self.client.sent >= goal:
                return False
            before = self.read
            waiting = self.client.delivered() > before
            moved = self._send(1 if waiting else piece)
            ignored = ignored + 1 if waiting and self.read == before else 0
            self.client.expect_progress(patience, moved + self.read - before + ignored)
        return True

    def release_at_once(self) -> None:
        """Reads all that is on its way while the server is held, so that one wake-up finds room for
        everything that is owed. No input follows."""
        if other := self._other:
            with self._rig.server.held(lambda: other.push(1)):
                patience = self._rig.server.patience()
                while self.client.received < self.written:
                    self.client.expect_progress(patience, self.client.pull())

    def _send(self, size: int) -> int:
        sent = self.client.push(size)
        self.observe()
        return sent

    def observe(self) -> None:
        self.client.acknowledge()
        catch_up(self._rig, self._other)
        self._meter.update(self.client)


def half_closed_and_owed(rig: Rig, other: Client | None) -> Client:
    """A client whose end of stream the server has met while it still owed bytes."""
    beyond = 0
    for _ in range(10):
        backlog = Backlog(rig, other)
        backlog.leave_owing(beyond).half_close()
        backlog.observe()
        if backlog.read > backlog.written:
            break
        # The kernel grew the send buffer at the last moment, so the server was not put to the test.
        beyond = backlog.written
        backlog.client.expect_close()
    return backlog.client
