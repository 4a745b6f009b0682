"""Writes recorded events as a script for `./lab client`."""

import heapq
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autograder.client.names import abridge
from autograder.client.quoting import quoted
from autograder.client.script import OPENING
from autograder.rig.recording import GO_ON, PAUSE, Event, Recording

_UNREAD_BYTES = 64 * 1024  # With less, the server cannot tell whether a client reads.
_EXACT_READS = 3  # After more, the counts would depend on how much each send had found room for.
_CROWD = 3
_LONGEST_ROUND = 12
_MAX_LETTERS = 8

type _Block = tuple[str, ...]  # a line, and those that are indented under it


@dataclass(frozen=True)
class _Step:
    verb: str
    names: tuple[str, ...]
    words: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.verb, abridge(self.names), self.words]))


def script_of(events: Sequence[Event], recording: Recording) -> tuple[str, ...]:
    events = list(_with_pace_of_reading(events, recording))
    steps = list(_named(list(_without_needless_steps(events, recording)), recording))
    return tuple(line for block in _folded(list(_blocks(_in_crowds(steps)))) for line in block)


def _sends_never_read(events: Sequence[Event]) -> Iterator[int]:
    """The places of those whose echo is still in the socket at `close`, which then resets."""
    latest: dict[int, int] = {}
    paused_at = len(events)
    for at, each in enumerate(events):
        if each.verb in {PAUSE, GO_ON}:
            paused_at = at if each.verb == PAUSE else len(events)
        elif each.verb == "send":
            latest[each.client] = at
        elif each.verb in {"echo", "read_all"}:
            latest.pop(each.client, None)
        elif each.verb == "close" and latest.get(each.client, paused_at) < paused_at:
            yield latest[each.client]


def _with_pace_of_reading(events: Sequence[Event], recording: Recording) -> Iterator[Event]:
    """A check's client reads only when it is told to. A script's reads until it is told not to."""
    never_read = set(_sends_never_read(events))
    stopped: set[int] = set()
    reads: Counter[int] = Counter()
    is_paused = False
    for at, each in enumerate(events):
        verb, client = each.verb, each.client
        is_paused = verb == PAUSE or (is_paused and verb != GO_ON)
        keeps_reading = reads[client] > _EXACT_READS
        if verb == "read" and not is_paused:
            reads[client] += 1
            if reads[client] > _EXACT_READS:
                if client in stopped:
                    stopped.remove(client)
                    yield Event("resume_reading", client)
                continue
        elif verb in {"echo", "read_all"}:
            del reads[client]
        elif verb == "back_up":
            stopped.add(client)
        elif verb == "send" and client not in stopped and not keeps_reading:
            is_large = isinstance(each.data, int) and each.data > _UNREAD_BYTES
            if at in never_read or client in recording.narrow or (is_large and not is_paused):
                stopped.add(client)
                yield Event("stop_reading", client)
        yield each


def _without_needless_steps(events: Sequence[Event], recording: Recording) -> Iterator[Event]:
    """A step that sends connects by itself."""
    for each, after in zip(events, [*events[1:], Event("")], strict=False):
        opens = after.verb in OPENING and after.client == each.client
        is_alike = (each.client in recording.narrow) == (after.verb == "back_up")
        if not (each.verb == "connect" and opens and is_alike):
            yield each


def _named(events: Sequence[Event], recording: Recording) -> Iterator[_Step]:
    """A name is used again once it is free, so that rounds which are alike read alike."""
    places: dict[int, int] = {}
    free: list[int] = []
    used = 0
    for each in events:
        if each.client and each.client not in places and each.client not in recording.names:
            places[each.client] = heapq.heappop(free) if free else (used := used + 1)
        if each.verb in {"close", "reset"} and each.client in places:
            heapq.heappush(free, places[each.client])
    letters = [each for each in string.ascii_lowercase if each not in recording.names.values()]
    names = recording.names | {
        client: letters[place - 1] if used <= _MAX_LETTERS else f"c{place}"
        for client, place in places.items()
    }
    for verb, client, data in events:
        words = quoted(data) if isinstance(data, bytes) else "" if data is None else str(data)
        if verb == "connect" and client in recording.narrow:
            words = "narrow"
        yield _Step(verb.removesuffix("_any"), (names[client],) if client else (), words)


def _in_crowds(steps: Sequence[_Step]) -> Iterator[_Step]:
    """Several clients that do the same, one after another, share a step."""
    start = 0
    while start < len(steps):
        first, end = steps[start], start + 1
        names = dict.fromkeys(first.names)
        while names and end < len(steps):
            step = steps[end]
            if (step.verb, step.words) != (first.verb, first.words) or step.names[0] in names:
                break
            names[step.names[0]] = None
            end += 1
        if end - start >= _CROWD:
            in_order = sorted(names, key=lambda name: (len(name), name))
            yield replace(first, names=tuple(in_order if first.verb == "read_all" else names))
        else:
            yield from steps[start:end]
        start = end


def _blocks(steps: Iterator[_Step]) -> Iterator[_Block]:
    for step in steps:
        if step.verb != PAUSE:
            yield (str(step),)
            continue
        body = []
        while (inner := next(steps)).verb != GO_ON:
            body.append(f"  {inner}")
        yield ("together", *body) if body else ("together: sleep 0",)


def _folded(blocks: Sequence[_Block]) -> Iterator[_Block]:
    """Rounds that are alike become a `repeat`. The last step, which is to fail, stands alone."""
    at, end = 0, len(blocks) - 1
    while at < end:
        size, rounds = 1, 1
        for length in range(1, _LONGEST_ROUND + 1):
            same = 0
            while at + length + same < end and blocks[at + same] == blocks[at + length + same]:
                same += 1
            if same >= 2 * length:
                size, rounds = length, same // length + 1
                break
        if rounds == 1:
            yield blocks[at]
        else:
            body = (f"  {line}" for block in blocks[at : at + size] for line in block)
            yield (f"repeat {rounds}", *body)
        at += size * rounds
    yield from blocks[at:]
