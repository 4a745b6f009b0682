"""What the client says: one line for each event, and one for a crowd that all did the same."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from autograder.client.connection import Connection
from autograder.client.names import abridge
from autograder.client.quoting import amount, quoted

_MOST_OUTCOMES = 20
_MOST_LINES = 40
_LINE_BYTES = 200


def arrival(count: int, data: bytes | None) -> str:
    """`data` is None if it has not been kept."""
    if not data:
        return f"got {amount(count)}"
    lines = data.split(b"\n", _MOST_LINES)
    lines = [*(each + b"\n" for each in lines[:-1]), *filter(None, lines[-1:])]
    shown = [quoted(e[:_LINE_BYTES]) + "..." * (len(e) > _LINE_BYTES) for e in lines[:_MOST_LINES]]
    if len(lines) == 1:
        return (
            f"got {shown[0]}"
            if count <= _LINE_BYTES
            else f"got {amount(count)}: {quoted(data[:40])}..."
        )
    return "\n    ".join([f"got {amount(count)}:", *shown, *["..."] * (len(lines) > _MOST_LINES)])


class Output:
    def __init__(self, write: Callable[[str], None], note: Callable[[int, str], None]) -> None:
        """`note` is for what depends on timing, and takes the line of the step."""
        self.note = note
        self.ends_shown: set[Connection] = set()
        self._write = write
        self._silent = False

    def line(self, text: str) -> None:
        if not self._silent:
            self._write(text)

    def each(
        self, group: Sequence[Connection], outcome: Callable[[Connection], str], joint: str = " "
    ) -> None:
        alike = defaultdict(list)
        for connection in group:
            alike[outcome(connection)].append(connection.name)
        outcomes = list(alike.items())
        for text, names in outcomes[:_MOST_OUTCOMES]:
            self.line(f"{abridge(names)}{joint}{text}")
        if others := sum(len(names) for _, names in outcomes[_MOST_OUTCOMES:]):
            self.line(f"... and {amount(others, 'more connection')}")

    def ending(self, connection: Connection) -> str:
        self.ends_shown.add(connection)
        return "got a reset" if connection.ended == "reset" else "got the end of the stream"

    @contextmanager
    def silent(self, wanted: bool) -> Iterator[None]:
        before = self._silent
        self._silent = before or wanted
        try:
            yield
        finally:
            self._silent = before
