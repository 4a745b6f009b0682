"""A model of JavaScript's async functions, on the model of the loop. Lab 15's grades do not come
from it. It finds the programs that are unfair to grade, and answers the generated problems."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from autograder.order.model import Callback, Clock, HeapTimers, Loop, Store, Timer
from autograder.order.script import Op, Script


@dataclass(eq=False)
class Promise:
    settled: bool = False
    error: str = ""
    waiting: list[Callback] = field(default_factory=list)


class _Thrown(Exception):
    """The argument is the id that a `try` logs."""


class AsyncLoop(Loop):
    def __init__(self, store: Store = HeapTimers, clock: Clock | None = None) -> None:
        super().__init__(store, clock or Clock())
        self._promises: dict[str, Promise] = {}

    def order_of(self, script: Script) -> tuple[str, ...]:
        self.run(script)
        return tuple(each.op.id for each in self.log)

    def _settle(self, promise: Promise, error: str = "") -> None:
        if not promise.settled:
            promise.settled, promise.error = True, error
            self._microtasks.extend(promise.waiting)

    def _when_settled(self, promise: Promise, callback: Callback) -> None:
        (self._microtasks if promise.settled else promise.waiting).append(callback)

    def _await(self, promise: Promise, resume: Callback) -> None:
        self._when_settled(promise, resume)

    def _begin(self, first_step: Callback) -> None:
        first_step()

    def _end(self, result: Promise, error: str) -> None:
        self._settle(result, error)

    def _then(self, promise: Promise, ops: Iterable[Op]) -> None:
        self._when_settled(promise, lambda: self._perform(() if promise.error else ops))

    def _named(self, name: str) -> Promise:
        return self._promises.setdefault(name, Promise())

    def _perform(self, ops: Iterable[Op]) -> None:
        for op in ops:
            match op.name:
                case "resolve" | "reject":
                    self._settle(self._named(op.id), op.id * (op.name == "reject"))
                case "then":
                    self._then(self._named(op.id), op.body)
                case "async":
                    self._function(op)
                case "async_then":
                    self._then(self._function(op), [Op("log", op.id)])
                case "throw":
                    raise _Thrown(op.id)
                case _:
                    super()._perform([op])

    def _function(self, definition: Op) -> Promise:
        result, steps = Promise(), self._steps(definition.body)

        def step() -> None:
            try:
                awaited = next(steps, None)
            except _Thrown as thrown:
                self._end(result, thrown.args[0])
            else:
                self._await(awaited, step) if awaited else self._end(result, "")

        self._begin(step)
        return result

    def _steps(self, body: Iterable[Op]) -> Generator[Promise]:
        """Yields each promise that the function awaits."""
        awaits: dict[str, Callable[[Op], Promise]] = {
            "value": lambda _: Promise(settled=True),
            "await": lambda op: self._named(op.id),
            "call": self._function,
            "sleep": self._sleep,
            "all": self._all,
        }
        for statement in body:
            op = statement.body[0] if statement.name == "try" else statement
            if op.name not in awaits:
                self._perform([op])
                continue
            yield (promise := awaits[op.name](op))
            if promise.error and op is statement:
                raise _Thrown(promise.error)
            if promise.error:
                self._log(replace(statement, id=f"caught-{promise.error}"))

    def _sleep(self, op: Op) -> Promise:
        promise = Promise()
        self._timers.start(Timer(partial(self._settle, promise), duration=max(op.ms, 1)))
        return promise

    def _all(self, op: Op) -> Promise:
        missing = [self._function(each) for each in op.body]
        result = Promise(settled=not missing)

        def arrived(promise: Promise) -> None:
            missing.remove(promise)
            if promise.error or not missing:
                self._settle(result, promise.error)

        for each in missing:
            self._when_settled(each, partial(arrived, each))
        return result


def play(script: Script, store: Store = HeapTimers, clock: Clock | None = None) -> tuple[str, ...]:
    return AsyncLoop(store, clock).order_of(script)
