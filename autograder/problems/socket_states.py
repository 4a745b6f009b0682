"""Sockets in different states, for one call of select or poll."""

from dataclasses import dataclass
from random import Random

from autograder.problems.socket_model import Socket
from autograder.problems.socket_script import Act, Step


@dataclass(frozen=True)
class Watched:
    fd: int
    events: tuple[str, ...]  # what the server asks about
    full: bool
    latest: Step | None  # what the client has done, which no call has seen yet

    def socket(self, belief: str = "") -> Socket:
        socket = Socket(belief, self.full)
        if self.latest:
            socket.arrive(self.latest)
        return socket

    def cells(self) -> tuple[str, str]:
        """For the columns in COLUMNS."""
        return self.latest.deed() if self.latest else "nothing", "no" if self.full else "yes"


COLUMNS = ("Client's action", "Room to send")


def watched(random: Random, fd: int, events: tuple[str, ...], act: Act | None) -> Watched:
    size = random.choice([10, 20, 50]) if act is Act.SEND else 0
    full = act is not Act.RESET and random.random() < 0.35
    return Watched(fd, events, full, Step(act, str(fd), size) if act else None)
