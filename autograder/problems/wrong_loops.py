"""Lab 10's loop, as students wrongly believe it to be."""

from collections.abc import Iterable

from autograder.order.model import Clock, Handle, HeapTimers, Loop
from autograder.order.script import Script


class MicrotasksFirst(Loop):
    def _drain(self) -> None:
        while self._ticks or self._microtasks:
            for queue in (self._microtasks, self._ticks):
                while queue:
                    queue.popleft()()


class OneQueue(Loop):
    def run(self, script: Script) -> None:
        self._ticks = self._microtasks
        super().run(script)


class TicksInterrupt(Loop):
    def _drain(self) -> None:
        while queue := self._ticks or self._microtasks:
            queue.popleft()()


class QueuesInBatches(Loop):
    def _drain(self) -> None:
        while self._ticks or self._microtasks:
            for queue in (self._ticks, self._microtasks):
                for _ in range(len(queue)):
                    queue.popleft()()


class TimersBeforeCheck(Loop):
    def _poll(self) -> None:
        super()._poll()
        self._run_timers()


class ImmediatesBeforeTimers(Loop):
    def _run_timers(self) -> None:
        if self._iteration:
            super()._run_timers()


class OneImmediate(Loop):
    def _check(self) -> None:
        first, self._immediates = self._immediates[:1], self._immediates[1:]
        self._run_batch(first)


class CheckUntilEmpty(Loop):
    def _check(self) -> None:
        while self._immediates:
            super()._check()


class DrainsBetweenPhases(Loop):
    def run(self, script: Script) -> None:
        self._timers = HeapTimers(self._clock, lambda: None)
        super().run(script)

    def _run_batch(self, batch: Iterable[Handle]) -> None:
        for handle in batch:
            handle.callback()
        self._drain()

    def _run_timers(self) -> None:
        super()._run_timers()
        self._drain()


def order_on(loop: type[Loop], script: Script) -> str:
    running = loop(HeapTimers, Clock())
    running.run(script)
    return " ".join(each.op.id for each in running.log)
