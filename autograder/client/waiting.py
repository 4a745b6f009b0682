"""Keeps the connections moving, and decides how long to wait for the server."""

import select
import time
from collections.abc import Callable, Iterable

from autograder.client.connection import Connection
from autograder.client.server import ServerProcess

STOPPED_SECONDS = 1800.0  # the most to wait, at one time, for a server that is stopped
_SAY_AFTER_SECONDS = 1.0
_SPIN_SECONDS = 0.2  # of CPU time with no sleep
_SWEEP_SECONDS = 0.003  # of CPU time, in which a server that spins looks at every client
_UNSEEN_SECONDS = 0.05  # for a server that cannot be watched
_LONGEST_NAP = 0.02


class Pump:
    """Sends what is queued, and reads what arrives, on every connection that wants to."""

    def __init__(self) -> None:
        self._epoll = select.epoll()
        self._watched: dict[int, Connection] = {}

    def update(self, connection: Connection) -> None:
        fd = connection.socket.fileno()
        if not connection.events:
            self.forget(connection)
        elif fd in self._watched:
            self._epoll.modify(fd, connection.events)
        else:
            self._epoll.register(fd, connection.events)
            self._watched[fd] = connection

    def forget(self, connection: Connection) -> None:
        if self._watched.pop(connection.socket.fileno(), None):
            self._epoll.unregister(connection.socket)

    def turn(self, seconds: float) -> list[Connection]:
        """Returns those on which something happened."""
        ready = [self._watched[fd] for fd, _ in self._epoll.poll(seconds)]
        for connection in ready:
            connection.pull()
            connection.push()
            self.update(connection)
        return ready

    def close(self) -> None:
        self._epoll.close()


class Waiter:
    def __init__(self, pump: Pump, seconds: float, note: Callable[[str], None]) -> None:
        self.server: ServerProcess | None = None
        self.seconds = seconds
        self.spins = False
        self.clock: Callable[[], float] = time.monotonic  # by which a wait runs out
        self._pump = pump
        self._note = note

    def until(
        self,
        done: Callable[[], bool],
        what: Callable[[], str],
        moving: Iterable[Connection] = (),
        seconds: float | None = None,
    ) -> bool:
        """Gives up after `seconds` in which nothing happens on the connections in `moving`. Time
        during which the server is stopped is counted apart."""
        moving = set(moving)
        seconds = self.seconds if seconds is None else seconds
        idle = stopped = nap = 0.0
        said = ""
        now = self.clock()
        while not done():
            if idle > seconds or stopped > STOPPED_SECONDS:
                return False
            has_moved = not moving.isdisjoint(self._pump.turn(nap))
            before, now = now, self.clock()
            if has_moved:
                idle = stopped = nap = 0.0
                continue
            nap = min(2 * nap + 0.001, _LONGEST_NAP)
            # More than a second at once is a pause of this program, which is not the server's.
            spent = min(now - before, 1.0)
            if self.server and self.server.is_stopped():
                stopped += spent
                if stopped > _SAY_AFTER_SECONDS / 2 and said != "stopped":
                    said = "stopped"
                    word = "continue" if self.server.is_in_a_debugger() else "fg"
                    self._note(f"waiting for {what()}. The server is stopped: `{word}` resumes it.")
            else:
                idle += spent
                if idle > _SAY_AFTER_SECONDS and not said:
                    said = "idle"
                    self._note(f"waiting for {what()}, for up to {seconds:g} s.")
        return True

    def server_is_stopped(self) -> bool:
        return bool(self.server and self.server.is_stopped())

    def settle(self, *, afresh: bool = False) -> bool:
        """Lets the server finish what it is doing, and says whether it then sleeps."""
        if not (server := self.server):
            self.pass_time(_UNSEEN_SECONDS)
            return True
        allowance = _SWEEP_SECONDS if self.spins and not afresh else _SPIN_SECONDS
        start = server.cpu_seconds()
        asleep = False

        def is_over() -> bool:
            nonlocal asleep
            asleep = not server.is_busy()
            return asleep or server.cpu_seconds() - start > allowance

        self.until(is_over, lambda: "the server to finish its work", seconds=max(self.seconds, 5))
        self.spins = not asleep
        return asleep

    def pass_time(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._pump.turn(left)
