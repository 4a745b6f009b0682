"""A scenario on lab 10's loop, step by step, from the events that given/driver.cc reports.

The loop is seen only from outside: what it is given, what it calls, and each wait in its poller.

- A queue holds what was scheduled and has not run.
- An iteration is counted at each poll. A scenario has no work for the phases before poll.
- A callback's phase is the one that its kind belongs to. If the loop cannot be in that phase, given
  what it has done since its last poll, the callback is shown as out of turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from autograder.order.script import Op, Script

MAX_OPS = 500
MAX_CALLBACKS = 300
MAX_STEPS = 1500

MAIN = "main script"
BEFORE_THE_LOOP = (MAIN, "timers")
PHASES = ("pending", "idle", "prepare", "poll", "pending", "check", "close", "timers")
QUEUES = {
    "tick": "Ticks",
    "micro": "Microtasks",
    "io": "Ready pipes",
    "immediate": "Immediates",
    "close": "Closing",
    "timeout": "Timers",
}

_PHASE_OF = {"io": "poll", "immediate": "check", "close": "close", "timeout": "timers"}
_CALLED = {"micro": "microtask", "io": "the handler of pipe", "close": "the close callback"}

SEEN_PHASES = (MAIN, *_PHASE_OF.values())


class _Event(NamedTuple):
    kind: str
    ms: int
    number: int  # an op's line; for "poll", the timeout; for "polled", how many are ready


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
class _Call:
    """A callback that is running."""

    entry: _Waiting
    phase: str  # as its row has it
    out_of_turn: bool


@dataclass(frozen=True)
class Step:
    says: str
    line: int | None  # of the scenario, with one op on each
    ms: int
    iteration: int  # 0 before the first poll
    phase: str  # empty when the loop is in none
    queue: str  # the one whose callback is running
    queues: dict[str, list[str]]
    rows: int  # how many there are so far


@dataclass(frozen=True)
class Row:
    """An id that was printed, or a poll."""

    step: int
    iteration: int
    phase: str
    text: str  # for an id, its queue; for a poll, whether it slept
    place: int | None = None  # among the ids
    out_of_turn: bool = False


class Replay:
    def __init__(self, script: Script, events: Sequence[str]) -> None:
        self.ids: list[str] = []
        self.rows: list[Row] = []
        self._ops = list(script.walk())
        self._waiting: list[_Waiting] = []
        self._newest: dict[str, _Waiting] = {}
        self._calls: list[_Call] = []  # There is more than one only in a faulty loop.
        self._repeating: list[_Waiting] = []  # intervals that are running, and will run again
        self._started = False  # whether run() has been called
        self._phase, self._iteration, self._ms = MAIN, 0, 0
        self._shown_phase = MAIN  # as in Step
        self._drain_after = MAIN
        self.steps = [self._step("The main script starts. Nothing is queued.")]
        parsed = [_Event(kind, int(ms), int(n)) for kind, ms, n in map(str.split, events)]
        for event, following in zip_longest(parsed, parsed[1:]):
            self._ms = event.ms
            if (says := self._apply(event, following)) and len(self.steps) < MAX_STEPS:
                line = None if event.kind in {"run", "poll"} else event.number
                self.steps.append(self._step(says, line))

    def end(self, says: str) -> None:
        if len(self.steps) == MAX_STEPS:
            says = f"Only the first {MAX_STEPS:,} steps are shown. This is how it ended. {says}"
        self._shown_phase, self._calls = "", []
        self.steps.append(self._step(says))

    def _apply(self, event: _Event, following: _Event | None) -> str:
        """Returns the caption of its step, if it has one."""
        match event.kind:
            case "do":
                fails = following and (following.kind, following.number) == ("threw", event.number)
                return "" if fails else self._do(event.number)
            case "threw":
                return self._threw(event.number)
            case "run":
                self._started, self._shown_phase = True, ""
                return "The main script ends, and calls run()."
            case "call":
                return self._call(event.number)
            case "back":
                return self._back()
            case "poll":
                returned = following if following and following.kind == "polled" else None
                return self._poll(event.number, returned)
        return ""

    def _step(self, says: str, line: int | None = None) -> Step:
        waiting = sorted(self._waiting, key=lambda each: each.due)
        queues = {name: [str(each) for each in waiting if each.queue == name] for name in QUEUES}
        queue = self._calls[-1].entry.queue if self._calls else ""
        where = (self._ms, self._iteration, self._shown_phase, queue)
        return Step(says, line, *where, queues, len(self.rows))

    def _print(self, op: Op, queue: str) -> None:
        call = self._calls[-1] if self._calls else None
        phase, out_of_turn = (call.phase, call.out_of_turn) if call else (MAIN, False)
        row = Row(len(self.steps), self._iteration, phase, queue, len(self.ids), out_of_turn)
        self.rows.append(row)
        self.ids.append(op.id)

    def _do(self, line: int) -> str:
        op = self._ops[line]
        running = self._calls[-1].entry.op if self._calls else None
        who = _name(running) if running else f"the {MAIN}"
        who = who[0].upper() + who[1:]
        if op.name == "log":
            self._print(op, f"none: logged by {running.id}" if running else "none")
            return f"{who} logs {op.id}."
        if op.name == "busy":
            self._ms += op.ms
            return f"{who} is busy for {op.ms:,} ms."
        if op.name == "clear":
            target = self._newest.get(op.id)
            self._repeating = [each for each in self._repeating if each is not target]
            self._waiting = [each for each in self._waiting if each is not target]
            return f"{who} clears {op.id}."
        entry = _Waiting(line, op)
        entry.due = self._ms + max(op.ms, 1) if entry.queue == "timeout" else 0
        self._waiting.append(entry)
        if entry.queue in {"timeout", "immediate", "io"}:
            self._newest[op.id] = entry
        return f"{who} adds {entry} to {QUEUES[entry.queue]}."

    def _threw(self, line: int) -> str:
        op = self._ops[line]
        ended = self._calls.pop().entry if self._calls else None
        self._repeating = [each for each in self._repeating if each is not ended]
        who = _name(ended.op) if ended else f"the {MAIN}"
        return f"{Op(op.name, op.id, op.ms, op.runs)} throws an exception, which ends {who}."

    def _call(self, line: int) -> str:
        op = self._ops[line]
        entries = [each for each in self._waiting if each.line == line]
        entry = min(entries, key=lambda each: each.due, default=_Waiting(line, op))
        self._waiting = [each for each in self._waiting if each is not entry]
        says = f"The loop calls {_name(op)}"
        phase = _PHASE_OF.get(entry.queue, "")
        if fault := self._why_out_of_turn(phase):
            label, says = f"out of turn: {fault}", f"{says} out of turn: {fault}."
            self._shown_phase = ""
            if not self._calls and self._started:
                self._drain_after = _name(op)
        elif phase:
            label, says = phase, f"{says}, in the {phase} phase."
            self._phase = self._shown_phase = self._drain_after = phase
        else:
            label = f"drain after {self._drain_after}"
            says = f"{says}, as it drains the ticks and microtasks."
        self._calls.append(_Call(entry, label, bool(fault)))
        self._print(op, QUEUES[entry.queue])
        entry.runs += 1
        entry.due = self._ms + max(op.ms, 1)
        if entries and entry.runs < op.runs:
            self._repeating.append(entry)
        return says if entries else f"{says} It has been cleared, or has run already."

    def _why_out_of_turn(self, phase: str) -> str:
        """Why a callback of that phase cannot run now. A tick or a microtask has no phase."""
        if self._calls:
            return f"inside {_name(self._calls[-1].entry.op)}"
        if not self._started:
            return "before run()"
        if not phase:
            return ""
        if not self._iteration:
            return "" if phase in BEFORE_THE_LOOP else "before the first poll"
        if PHASES.index(phase) < PHASES.index(self._phase):
            return f"after the {self._phase} phase, with no poll between"
        return ""

    def _back(self) -> str:
        """A callback has returned. An interval is armed again now, before its ticks."""
        entry = self._calls.pop().entry
        if not self._repeating or self._repeating[-1] is not entry:
            return ""
        self._waiting.append(self._repeating.pop())
        return f"Interval {entry.op.id} returns, and is due again at {entry.due:,} ms."

    def _poll(self, timeout: int, returned: _Event | None) -> str:
        self._iteration += 1
        self._phase = self._shown_phase = self._drain_after = "poll"
        limit = "no timeout" if timeout < 0 else f"a timeout of {timeout:,} ms"
        if returned is None:
            outcome = "did not return"
        elif slept := returned.ms - self._ms:
            outcome = f"slept for {slept:,} ms"
            self._ms = returned.ms
        elif ready := returned.number:
            outcome = f"did not sleep: {ready:,} {'pipe was' if ready == 1 else 'pipes were'} ready"
        else:
            outcome = "did not sleep: the timeout was 0"
        if len(self.steps) < MAX_STEPS:
            self.rows.append(Row(len(self.steps), self._iteration, "poll", outcome))
        return f"Iteration {self._iteration:,}: the loop polls with {limit}. It {outcome}."


def _name(op: Op) -> str:
    return f"{_CALLED.get(op.name, op.name)} {op.id}"


def listing(ops: Sequence[Op], depth: int = 0, closers: int = 0) -> Iterator[str]:
    """One line for each op, in the order of Script.walk()."""
    for place, op in enumerate(ops, 1):
        owed = 1 + (closers if place == len(ops) else 0)
        heading = str(Op(op.name, op.id, op.ms, op.runs)).removesuffix(")")
        yield "  " * depth + heading + ("" if op.body else ")" * owed)
        yield from listing(op.body, depth + 1, owed)
