"""What the clients of one server have done, noted in the terms of `./lab client`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from autograder.errors import Failure

MAX_EVENTS = 30_000  # Nobody would follow a longer script by hand.
PAUSE, GO_ON = "pause", "go_on"  # These two stand around the steps of a `together`.


class Event(NamedTuple):
    verb: str
    client: int = 0  # numbered from 1; 0 for a step that is about the server
    data: int | bytes | None = None


class Recording:
    """Noting an event only appends it. All other work waits until a check has failed."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.last_part = 0  # where the scenario's latest step() began, among the events
        self.narrow: set[int] = set()
        self.names: dict[int, str] = {}  # of those clients that the report calls by a letter
        self.left_out: list[str] = []
        self.is_paused = False
        self._clients = 0
        self._quiet = 0
        self._shown: tuple[Failure | None, Event | None] = (None, None)

    @property
    def is_whole(self) -> bool:
        return len(self.events) < MAX_EVENTS

    def new_client(self, *, narrow: bool) -> int:
        self._clients += 1
        if narrow:
            self.narrow.add(self._clients)
        return self._clients

    def note(self, verb: str, client: int = 0, data: int | bytes | None = None) -> None:
        if not self._quiet and self.is_whole:
            self.events.append(Event(verb, client, data))

    def begin_part(self) -> None:
        self.last_part = len(self.events)

    def leave_out(self, what: str) -> None:
        """For what a scenario does that no script can. `what` follows "it leaves out"."""
        if what not in self.left_out:
            self.left_out.append(what)

    @contextmanager
    def quietly(self, if_it_fails: Sequence[Event] = ()) -> Iterator[None]:
        """Notes nothing of what happens in the block."""
        self._quiet += 1
        try:
            yield
        except Failure:
            if self._quiet == 1:
                self.events += if_it_fails
            raise
        finally:
            self._quiet -= 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self.is_paused:
            yield
            return
        self.note(PAUSE)
        self.is_paused = True
        try:
            yield
        finally:
            self.is_paused = False
            self.note(GO_ON)

    def shown_by(self, failure: Failure, step: Event) -> Failure:
        """Returns `failure`, having noted the step of a script that would fail in the same way."""
        self._shown = (failure, step)
        return failure

    def step_that_shows(self, failure: Failure) -> Event | None:
        latest, step = self._shown
        return step if latest is failure else None
