"""A scenario on lab 10's loop, step by step, from the events that given/driver.cc reports.

The loop is seen only through its public methods. So a queue holds what was scheduled and has not
run, and the phase is that of the callback, which shows a callback that runs out of its turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autograder.order.script import Op, Script

MAX_OPS = 500
MAX_CALLBACKS = 300
MAX_STEPS = 1500

PHASES = ("main", "timers", "pending", "idle", "prepare", "poll", "check", "close")
QUEUES = {
    "tick": "Ticks",
    "micro": "Microtasks",
    "timeout": "Timers",
    "io": "Ready pipes",
    "immediate": "Immediates",
    "close": "Closing",
}

_PHASE_OF = {"timeout": "timers", "io": "poll", "immediate": "check", "close": "close"}
_CALLED = {"micro": "microtask", "io": "the handler of pipe", "close": "the close callback"}


@dataclass
class _Waiting:
    line: int
    op: Op
    due: int = 0  # for a timer
    runs: int = 0

    @property
    def queue(self) -> str:
        return "timeout" if self.op.name == "interval" else self.op.name

    def __str__(self) -> str:
        return f"{self.op.id} at {self.due:,} ms" if self.queue == "timeout" else self.op.id


@dataclass(frozen=True)
class Step:
    says: str
    line: int | None  # of the scenario, with one op on each
    ms: int
    phase: str
    draining: str  # the queue whose callback is running, if it is "tick" or "micro"
    queues: dict[str, list[str]]
    logged: int  # how many ids there are so far


class Replay:
    def __init__(self, script: Script, events: Sequence[str]) -> None:
        self.ids: list[str] = []
        self._ops = list(script.walk())
        self._waiting: list[_Waiting] = []
        self._newest: dict[str, _Waiting] = {}
        self._running: _Waiting | None = None
        self._phase, self._draining, self._ms = "main", "", 0
        self.steps = [self._step("The scenario starts. Nothing is queued.")]
        for kind, ms, number in (each.split() for each in events):
            self._ms = int(ms)
            act = {"do": self._do, "call": self._call, "back": self._back, "poll": self._poll}[kind]
            if (says := act(int(number))) and len(self.steps) < MAX_STEPS:
                self.steps.append(self._step(says, None if kind == "poll" else int(number)))

    def end(self, says: str) -> None:
        if len(self.steps) == MAX_STEPS:
            says = f"Only the first {MAX_STEPS:,} steps are shown. This is how it ended. {says}"
        self._phase = self._draining = ""
        self.steps.append(self._step(says))

    def _step(self, says: str, line: int | None = None) -> Step:
        waiting = sorted(self._waiting, key=lambda each: each.due)
        queues = {name: [str(each) for each in waiting if each.queue == name] for name in QUEUES}
        return Step(says, line, self._ms, self._phase, self._draining, queues, len(self.ids))

    def _do(self, line: int) -> str:
        op = self._ops[line]
        if op.name == "log":
            self.ids.append(op.id)
            return f"It logs {op.id}."
        if op.name == "busy":
            self._ms += op.ms
            return f"It is busy for {op.ms:,} ms."
        if op.name == "clear":
            target = self._newest.get(op.id)
            self._running = None if self._running is target else self._running
            self._waiting = [each for each in self._waiting if each is not target]
            return f"It clears {op.id}."
        entry = _Waiting(line, op)
        entry.due = self._ms + max(op.ms, 1) if entry.queue == "timeout" else 0
        self._waiting.append(entry)
        if entry.queue in {"timeout", "immediate", "io"}:
            self._newest[op.id] = entry
        return f"It adds {entry} to {QUEUES[entry.queue]}."

    def _call(self, line: int) -> str:
        op = self._ops[line]
        self.ids.append(op.id)
        entries = [each for each in self._waiting if each.line == line]
        entry = min(entries, key=lambda each: each.due, default=_Waiting(line, op))
        self._waiting = [each for each in self._waiting if each is not entry]
        self._phase = _PHASE_OF.get(entry.queue, self._phase)
        self._draining = "" if entry.queue in _PHASE_OF else entry.queue
        entry.runs += 1
        entry.due = self._ms + max(op.ms, 1)
        self._running = entry if entries and entry.runs < op.runs else None
        says = f"The loop calls {_CALLED.get(op.name, op.name)} {op.id}"
        return f"{says}." if entries else f"{says}, which has been cleared or has run already."

    def _back(self, line: int) -> str:
        """A callback has returned. An interval is armed again now, before its ticks."""
        if not (entry := self._running):
            return ""
        self._running = None
        self._waiting.append(entry)
        return f"Interval {entry.op.id} returns, and is due again at {entry.due:,} ms."

    def _poll(self, timeout: int) -> str:
        self._phase, self._draining = "poll", ""
        if timeout == 0:
            return "The loop polls with a timeout of 0, so it does not sleep."
        limit = "no timeout" if timeout < 0 else f"a timeout of {timeout:,} ms"
        return f"The loop polls with {limit}."


def listing(ops: Sequence[Op], depth: int = 0, closers: int = 0) -> Iterator[str]:
    """One line for each op, in the order of Script.walk()."""
    for place, op in enumerate(ops, 1):
        owed = 1 + (closers if place == len(ops) else 0)
        heading = str(Op(op.name, op.id, op.ms, op.runs)).removesuffix(")")
        yield "  " * depth + heading + ("" if op.body else ")" * owed)
        yield from listing(op.body, depth + 1, owed)
