"""A model of the loop that lab 10 asks for. Its timer store can be swapped for Node's."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Protocol

from autograder.order.script import Op, Script

type Callback = Callable[[], None]


class Clock:
    """Virtual milliseconds."""

    def __init__(self) -> None:
        self.now = 0

    def read(self) -> int:
        return self.now


@dataclass(eq=False)
class Handle:
    callback: Callback
    cleared: bool = False


@dataclass(eq=False)
class Timer(Handle):
    duration: int = 1
    repeats: bool = False
    deadline: int = 0


class Timers(Protocol):
    def start(self, timer: Timer) -> None: ...

    def clear(self, timer: Timer) -> None: ...

    def wake_at(self) -> int | None:
        """When poll must stop sleeping, or None if there are no timers."""

    def run_pass(self) -> None: ...


class HeapTimers:
    """The plain (deadline, sequence) heap that students build."""

    def __init__(self, clock: Clock, drain: Callback) -> None:
        self._clock = clock
        self._drain = drain
        self._heap: list[tuple[int, int, Timer]] = []
        self._sequence = count()

    def start(self, timer: Timer) -> None:
        self._arm(timer, self._clock.read())

    def clear(self, timer: Timer) -> None:
        timer.cleared = True

    def wake_at(self) -> int | None:
        while self._heap and self._heap[0][2].cleared:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def run_pass(self) -> None:
        now = self._clock.read()
        while (deadline := self.wake_at()) is not None and deadline <= now:
            self._fire(heapq.heappop(self._heap)[2])

    def _arm(self, timer: Timer, start: int) -> None:
        timer.deadline = start + timer.duration
        heapq.heappush(self._heap, (timer.deadline, next(self._sequence), timer))

    def _fire(self, timer: Timer) -> None:
        started = self._clock.read()
        timer.callback()
        if timer.repeats and not timer.cleared:
            self._arm(timer, started)
        self._drain()


type Store = Callable[[Clock, Callback], Timers]


@dataclass(frozen=True)
class Logged:
    """When an id was logged. A tick or a microtask has the phase of the callback before it."""

    op: Op
    iteration: int  # 0 before the first
    phase: str  # main, poll, check, close or timers
    time: int


class Loop:
    """The phases that a scenario can reach: poll, check, close and timers."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self.log: list[Logged] = []
        self._iteration = 0
        self._phase = "main"
        self._clock = clock
        self._timers = store(clock, self._drain)
        self._ticks: deque[Callback] = deque()
        self._microtasks: deque[Callback] = deque()
        self._readable: list[Handle] = []
        self._immediates: list[Handle] = []
        self._closing: list[Handle] = []
        self._newest: dict[str, Callback] = {}  # what (clear ID) does

    def run(self, script: Script) -> None:
        self._perform(script.ops)
        self._drain()
        self._run_timers()
        while self._has_work() or self._timers.wake_at() is not None:
            self._iteration += 1
            self._poll()
            self._check()
            self._close()
            self._run_timers()

    def _has_work(self) -> bool:
        return bool(self._readable or self._immediates or self._closing)

    def _drain(self) -> None:
        while self._ticks or self._microtasks:
            while self._ticks:
                self._ticks.popleft()()
            while self._microtasks:
                self._microtasks.popleft()()

    def _run_batch(self, batch: Iterable[Handle]) -> None:
        for handle in batch:
            if not handle.cleared:
                handle.callback()
                self._drain()

    def _poll(self) -> None:
        self._phase = "poll"
        if not self._has_work() and (wake_at := self._timers.wake_at()) is not None:
            self._clock.now = max(self._clock.now, wake_at)
        ready, self._readable = self._readable, []
        self._run_batch(ready)

    def _check(self) -> None:
        self._phase = "check"
        immediates, self._immediates = self._immediates, []
        self._run_batch(immediates)

    def _close(self) -> None:
        self._phase = "close"
        closing, self._closing = self._closing, []
        self._run_batch(reversed(closing))

    def _run_timers(self) -> None:
        self._phase = "timers"
        self._timers.run_pass()

    def _log(self, op: Op) -> None:
        self.log.append(Logged(op, self._iteration, self._phase, self._clock.now))

    def _call(self, op: Op) -> None:
        self._log(op)
        self._perform(op.body)

    def _perform(self, ops: Iterable[Op]) -> None:
        for op in ops:
            callback = partial(self._call, op)
            match op.name:
                case "log":
                    self._log(op)
                case "busy":
                    self._clock.now += op.ms
                case "clear":
                    self._newest.get(op.id, lambda: None)()
                case "tick":
                    self._ticks.append(callback)
                case "micro":
                    self._microtasks.append(callback)
                case "immediate":
                    self._immediates.append(immediate := Handle(callback))
                    self._newest[op.id] = partial(self._clear_immediate, immediate)
                case "io":
                    self._readable.append(pipe := Handle(callback))
                    self._newest[op.id] = partial(self._close_pipe, pipe)
                case "close":
                    self._closing.append(Handle(callback))
                case _:
                    self._start_timer(op)

    def _start_timer(self, op: Op) -> None:
        runs = count(1)

        def callback() -> None:
            self._call(op)
            if timer.repeats and next(runs) == op.runs:
                self._timers.clear(timer)

        timer = Timer(callback, duration=max(op.ms, 1), repeats=op.name == "interval")
        self._timers.start(timer)
        self._newest[op.id] = partial(self._timers.clear, timer)

    def _clear_immediate(self, immediate: Handle) -> None:
        immediate.cleared = True
        if immediate in self._immediates:
            self._immediates.remove(immediate)

    def _close_pipe(self, pipe: Handle) -> None:
        pipe.cleared = True
        if pipe in self._readable:
            self._readable.remove(pipe)
            self._closing.append(Handle(lambda: None))


def play(script: Script, store: Store = HeapTimers, clock: Clock | None = None) -> tuple[str, ...]:
    loop = Loop(store, clock or Clock())
    loop.run(script)
    return tuple(each.op.id for each in loop.log)


def log_of(script: Script) -> list[Logged]:
    loop = Loop(HeapTimers, Clock())
    loop.run(script)
    return loop.log
