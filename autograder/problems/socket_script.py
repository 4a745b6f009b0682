"""The steps that clients and a server take, in the problems of labs 00 to 08."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from random import Random


class Act(Enum):
    # by a client
    CONNECT = auto()
    SEND = auto()
    HALF_CLOSE = auto()
    SEND_AND_HALF_CLOSE = auto()  # in one packet
    RESET = auto()
    LEAVE = auto()
    # by the server
    ACCEPT = auto()
    RECV = auto()
    REPLY = auto()
    CLOSE = auto()
    WAIT = auto()
    ADD = auto()
    MOD = auto()
    DEL = auto()
    ARM = auto()
    SUBMIT = auto()
    CANCEL = auto()


_BY_A_CLIENT = {
    Act.CONNECT: "connects",
    Act.SEND: "sends {:,} bytes",
    Act.HALF_CLOSE: "half-closes",
    Act.SEND_AND_HALF_CLOSE: "sends {:,} bytes and half-closes, in one packet",
    Act.RESET: "resets its connection",
    Act.LEAVE: "closes its socket",
}


@dataclass(frozen=True)
class Step:
    act: Act
    who: str = ""  # the connection: a client's name, or a descriptor
    size: int = 0
    events: tuple[str, ...] = ()  # "IN" and "OUT"

    @property
    def is_by_client(self) -> bool:
        return self.act in _BY_A_CLIENT

    def deed(self) -> str:
        """What a client does, as in "sends 100 bytes"."""
        return _BY_A_CLIENT[self.act].format(self.size)


type Script = tuple[Step, ...]


def interleaved(random: Random, stories: Iterable[Sequence[Step]]) -> Script:
    """All the steps in a random order, which keeps the order within each story."""
    turns = [each for story in stories for each in [iter(story)] * len(story)]
    random.shuffle(turns)
    return tuple(next(each) for each in turns)
