"""A model of Node's timer store: a list for each duration, behind a single libuv timer.

Each way in which that can differ from a plain heap is a switch. With all of them on this is Node,
and with none it is the heap.
"""

import math
from bisect import insort
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial
from itertools import count

from autograder.order.model import Callback, Clock, Store, Timer


class Quirk(StrEnum):
    # Once a list is begun, all of its due timers run, ahead of earlier ones in other lists.
    WHOLE_LIST = auto()
    # Between lists, a tie goes to the one that was made or put back first.
    LIST_AGE = auto()
    # A list whose first timer is cleared keeps that timer's place in the queue.
    CLEARED_HEAD = auto()
    # An interval rejoins its list at the back, even behind a later deadline.
    INTERVAL_AT_BACK = auto()
    # After a pass, libuv's timer is set at least 1 ms ahead, even for a list that is overdue.
    LATE_ALARM = auto()
    # A timer's ticks run only after its list has been put back or dropped, and the next one chosen.
    LATE_DRAIN = auto()


@dataclass(eq=False)
class _List:
    duration: int
    expiry: int
    age: int
    timers: list[Timer] = field(default_factory=list)


class NodeTimers:
    def __init__(self, quirks: frozenset[Quirk], clock: Clock, drain: Callback) -> None:
        self._quirks = quirks
        self._clock = clock
        self._drain = drain
        self._lists: dict[int, _List] = {}
        self._order = count()
        self._armed: dict[Timer, int] = {}  # each unfinished timer, and its place in the order
        self._loop_time = 0  # libuv's copy of the last reading
        self._alarm: int | None = None  # the deadline of libuv's timer
        self._alarm_is_for: float = math.inf  # the expiry that Node set it for

    def start(self, timer: Timer) -> None:
        self._arm(timer, self._read())

    def clear(self, timer: Timer) -> None:
        if self._armed.pop(timer, None) is None:
            return
        timer.cleared = True
        if (own := self._lists.get(timer.duration)) is None:
            return
        if timer in own.timers:
            own.timers.remove(timer)
        if not own.timers:
            del self._lists[timer.duration]
        elif Quirk.CLEARED_HEAD not in self._quirks:
            own.expiry = own.timers[0].deadline

    def wake_at(self) -> int | None:
        if (first := self._first()) is None:
            return None
        return self._alarm if Quirk.LATE_ALARM in self._quirks else first.expiry

    def run_pass(self) -> None:
        if Quirk.LATE_ALARM in self._quirks and (self._alarm is None or self._alarm > self._read()):
            return
        now = self._read()
        self._alarm, self._alarm_is_for = None, math.inf
        while (first := self._first()) and first.expiry <= now:
            self._drain()
            self._run_list(first, now)
        if first:
            self._alarm, self._alarm_is_for = max(first.expiry, self._loop_time + 1), first.expiry
        self._drain()

    def _read(self) -> int:
        self._loop_time = self._clock.read()
        return self._loop_time

    def _first(self) -> _List | None:
        def place(each: _List) -> tuple[int, int]:
            by_age = Quirk.LIST_AGE in self._quirks
            return each.expiry, each.age if by_age else self._armed[each.timers[0]]

        return min(self._lists.values(), key=place, default=None)

    def _arm(self, timer: Timer, start: int) -> None:
        timer.deadline = start + timer.duration
        self._armed[timer] = next(self._order)
        if timer.duration not in self._lists:
            self._lists[timer.duration] = _List(timer.duration, timer.deadline, next(self._order))
            if timer.deadline < self._alarm_is_for:
                self._alarm, self._alarm_is_for = self._loop_time + timer.duration, timer.deadline
        own = self._lists[timer.duration]
        if Quirk.INTERVAL_AT_BACK in self._quirks:
            own.timers.append(timer)
        else:
            insort(own.timers, timer, key=lambda each: each.deadline)
            own.expiry = min(own.expiry, timer.deadline)

    def _run_list(self, own: _List, now: int) -> None:
        while own.timers and (timer := own.timers[0]).deadline <= now:
            self._drain()
            if not timer.cleared:
                own.timers.remove(timer)
                self._fire(timer)
            if Quirk.WHOLE_LIST not in self._quirks:
                break
        if own.timers:
            own.expiry, own.age = own.timers[0].deadline, next(self._order)
        elif self._lists.get(own.duration) is own:
            del self._lists[own.duration]

    def _fire(self, timer: Timer) -> None:
        started = self._read() if timer.repeats else 0
        timer.callback()
        if timer.repeats and not timer.cleared:
            self._arm(timer, started)
        else:
            self._armed.pop(timer, None)
        if Quirk.LATE_DRAIN not in self._quirks:
            self._drain()


def node_timers(quirks: frozenset[Quirk] = frozenset(Quirk)) -> Store:
    return partial(NodeTimers, quirks)
