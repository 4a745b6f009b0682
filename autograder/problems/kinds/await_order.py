"""Lab 15: in what order does this JavaScript program with async functions print?"""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from autograder.order.async_model import AsyncLoop, Promise
from autograder.order.async_programs import code_of
from autograder.order.model import Callback
from autograder.order.script import Op, Script
from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

_LETTERS = tuple("ABCDEFGHJ")
_ORDER = question("In what order does it print the letters?", Form.SEQUENCE, _LETTERS)
_CHANGED = replace(_ORDER, ask="Now `await g();` is changed to `g();`. What is the order?")


class _BeginsLater(AsyncLoop):
    def _begin(self, first_step: Callback) -> None:
        self._microtasks.append(first_step)


class _ReadyGoesOn(AsyncLoop):
    def _await(self, promise: Promise, resume: Callback) -> None:
        if promise.settled:
            resume()
        else:
            super()._await(promise, resume)


class _ReturnResumes(AsyncLoop):
    def _end(self, result: Promise, error: str) -> None:
        result.settled = True
        for resume in result.waiting:
            resume()


class _AwaitIsATick(AsyncLoop):
    def _await(self, promise: Promise, resume: Callback) -> None:
        if promise.settled:
            self._ticks.append(resume)
        else:
            super()._await(promise, resume)


class _Narrated(AsyncLoop):
    """Notes what each tick and microtask prints."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, str]] = []
        self._shown = 0

    def _note(self, what: str) -> None:
        self.rows.append((what, listed(each.op.id for each in self.log[self._shown :])))
        self._shown = len(self.log)

    def _drain(self) -> None:
        self._note("the main script")
        while self._ticks or self._microtasks:
            for queue, what in ((self._ticks, "a tick"), (self._microtasks, "a microtask")):
                while queue:
                    queue.popleft()()
                    self._note(what)


_LOOPS: dict[str, type[AsyncLoop]] = {
    "begins_later": _BeginsLater,
    "ready_goes_on": _ReadyGoesOn,
    "return_resumes": _ReturnResumes,
    "await_is_a_tick": _AwaitIsATick,
}
_BELIEFS = {
    "begins_later": "You may be thinking that a call only queues an async function. But the "
    "function runs inside the call, as far as its first `await`.",
    "ready_goes_on": "You may be thinking that `await` goes straight on if there is nothing to "
    "wait for. But it always suspends, and resumes in a microtask.",
    "return_resumes": "You may be thinking that the caller goes on as soon as the function that it "
    "awaits ends. But that end only settles a promise. The caller resumes in a new microtask.",
    "await_is_a_tick": "You may be thinking that a function resumes ahead of other callbacks, as a "
    "tick does. But it resumes in a microtask, behind the ticks and the microtasks already queued.",
}


def _not_awaited(ops: Iterable[Op]) -> tuple[Op, ...]:
    return tuple(
        replace(op, name="async" if op.name == "call" else op.name, body=_not_awaited(op.body))
        for op in ops
    )


def _working(script: Script) -> str:
    loop = _Narrated()
    loop.run(script)
    return table(["What runs", "It prints"], loop.rows)


def _draw(random: Random) -> Problem | None:
    ids = random.sample(_LETTERS, len(_LETTERS))

    def log() -> Op:
        return Op("log", ids.pop())

    inner = Op("call", "g", body=(log(), Op("value"), log()))
    first = Op("async", "f", body=(inner, log()))
    second = Op("async", "h", body=(Op("value"), log(), Op("value"), log()))
    queued = Op("micro", ids.pop(), body=(Op(random.choice(["micro", "tick"]), ids.pop()),))
    main = random.sample([first, second, queued, Op("tick", ids.pop()), log()], 5)
    scripts = [Script(tuple(main)), Script(_not_awaited(main))]

    def solve(belief: str) -> list[str]:
        return [listed(_LOOPS.get(belief, AsyncLoop)().order_of(each)) for each in scripts]

    if not is_fair(solve, _BELIEFS):
        return None
    code = "\n".join(code_of(scripts[0])).replace("log(", "console.log(")
    return Problem(
        "Node 22 or later runs this program as its main script (`node order.cjs`). `await 0` "
        f"awaits a promise that is already resolved.\n\n```js\n{code}\n```",
        answered([_ORDER, _CHANGED], solve, _BELIEFS),
        "A call runs a function as far as its first `await`. Each `await 0` queues one microtask. "
        "When `g` ends, that queues the microtask in which `f` resumes.\n\n"
        f"{_working(scripts[0])}\n\nAfter the change, `f` goes on as soon as `g` first suspends."
        f"\n\n{_working(scripts[1])}",
        steps=2 * len(_LETTERS),
    )


KINDS = [
    Kind(
        "await_order",
        "In what order does it print? Async functions",
        ("15",),
        Difficulty(steps=18, blanks=2, traps=4),
        _BELIEFS,
        "real Node, which runs the printed programs",
        _draw,
    )
]
