"""Ways to shorten a recording. Each keeps it a script that a right server passes."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from autograder.rig.recording import GO_ON, PAUSE, Event, Recording

# A narrow client that sends this much unread has filled the path. With more, it was never stopped.
_BACKED_UP_BYTES = range(32 * 1024, 4 * 2**20)


def versions(recording: Recording, last: Event | None) -> Iterator[list[Event]]:
    """The shortest first. Each ends in the step `last`, and comes with `back_up` and without."""
    events, start = list(recording.events), recording.last_part
    if last:
        events = _ending_in(events, last)
    involved = {each.client for each in events[start:]}
    lean = [*_without_idle_echoes(events[:start]), *events[start:]]
    alone = [_only(lean, {last.client})] if last and last.client else []
    for each in map(_merged, [*alone, _only(lean, involved), events]):
        yield list(_backing_up(each, recording.narrow))
        yield each


def _ending_in(events: list[Event], last: Event) -> list[Event]:
    """A step is noted as it begins, so the one that failed may be there already, among those
    that other clients began with it."""
    if last.verb == "back_up":  # It takes the place of the sends by which the check did that.
        while events and events[-1][:2] == ("send", last.client):
            events = events[:-1]
    waits = {"echo", "read_all", "read_any"} if last.verb == "read_all" else {last.verb}
    at = len(events)
    while at and events[at - 1].verb in waits:
        at -= 1
        if events[at].client == last.client:
            return [*events[:at], *events[at + 1 :], events[at]]
    return [*events, last]


def _without_idle_echoes(events: Sequence[Event]) -> Iterator[Event]:
    """An echo that began with nothing owed, and succeeded, has probably left no mark."""
    owed: set[int] = set()
    for each in events:
        if each.verb != "echo" or each.client in owed:
            yield each
        if each.verb == "send":
            owed.add(each.client)
        elif each.verb in {"echo", "read_all"}:
            owed.discard(each.client)


def _only(events: Sequence[Event], clients: Collection[int]) -> list[Event]:
    kept: list[Event] = []
    connected = 0
    for at, each in enumerate(events):
        if each.verb == GO_ON and kept[-1].verb == PAUSE and events[at - 1].verb != PAUSE:
            kept.pop()
        elif each.verb == "server_holds":
            assert isinstance(each.data, int)
            if at == len(events) - 1:
                kept.append(each._replace(data=min(each.data, connected)))
        elif not each.client or each.client in clients:
            kept.append(each)
            connected += (each.verb == "connect") - (each.verb in {"close", "reset"})
    return kept


def _merged(events: Sequence[Event]) -> list[Event]:
    """Sends that follow each other become one for each client, and so do reads."""
    merged: list[Event] = []
    for verb, run in groupby(events, lambda each: isinstance(each.data, int) and each.verb):
        if verb not in {"send", "read"}:
            merged += run
            continue
        totals: Counter[int] = Counter()
        for each in run:
            assert isinstance(each.data, int)
            totals[each.client] += each.data
        merged += (Event(str(verb), *total) for total in totals.items())
    return merged


def _backing_up(events: Sequence[Event], narrow: Collection[int]) -> Iterator[Event]:
    """`back_up` says what was meant, and does not depend on the size of the kernel's buffers."""
    is_paused = False
    for each in events:
        is_paused = each.verb == PAUSE or (is_paused and each.verb != GO_ON)
        is_large = isinstance(each.data, int) and each.data in _BACKED_UP_BYTES
        fills = each.verb == "send" and is_large and each.client in narrow and not is_paused
        yield Event("back_up", each.client) if fills else each
