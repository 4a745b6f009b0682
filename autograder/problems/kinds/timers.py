"""Lab 09: the order in which timers fire, and the timeouts that poll is given."""

from dataclasses import dataclass, field
from itertools import count
from random import Random

from autograder.problems.posing import answered, is_fair, listed, question, table
from autograder.problems.problem import Difficulty, Form, Kind, Problem

RUNS = 3  # of the interval
_NAMES = tuple("ABCDE")

_BELIEFS = {
    "counts_from_end": "You may be thinking that an interval's period counts from the end of its "
    "callback. But it counts from the callback's start.",
    "catches_up": "You may be thinking that an interval keeps to its first schedule, and catches "
    "up when it is late. But its next deadline counts from when its callback really started.",
    "due_timer_fires": "You may be thinking that it is too late to cancel a timer that is due. But "
    "`cancel` works until the timer's callback starts.",
    "pass_rereads_clock": "You may be thinking that a pass also fires the timers that become due "
    "during it. But it reads the clock once. Those timers wait for a `poll` with a timeout of 0.",
    "old_reading": "You may be thinking that the loop goes on using the time at which the pass "
    "began. But a new timer's deadline, and the timeout, each use a fresh reading of the clock.",
    "one_timer_a_pass": "You may be thinking that the loop calls `poll` after each timer. But one "
    "pass fires all the timers that were due when it began.",
}


@dataclass(frozen=True)
class Timer:
    name: str
    delay: int
    takes: int = 0
    repeats: bool = False
    arms: "Timer | None" = None
    cancels: str = ""


type Situation = tuple[Timer, ...]  # those that are armed at time 0, in order


@dataclass
class _Pass:
    timeout: int  # of the poll before it
    began: int
    fired: list[tuple[str, int]] = field(default_factory=list)  # each name, and when it started
    left: str = ""


class _Loop:
    def __init__(self, timers: Situation, belief: str) -> None:
        self.passes: list[_Pass] = []
        self._belief = belief
        self._now = 0
        self._sequence = count()
        self._armed: list[tuple[int, int, Timer]] = []  # sorted
        for timer in timers:
            self._arm(timer, 0)
        while self._armed:
            timeout = max(0, self._armed[0][0] - self._reading())
            self._now += timeout
            self._make_pass(_Pass(timeout, self._now))

    @property
    def fired(self) -> list[tuple[str, int]]:
        return [each for made in self.passes for each in made.fired]

    def _reading(self) -> int:
        is_old = self._belief == "old_reading" and self.passes
        return self.passes[-1].began if is_old else self._now

    def _arm(self, timer: Timer, start: int) -> None:
        self._armed.append((start + timer.delay, next(self._sequence), timer))
        self._armed.sort()

    def _make_pass(self, this: _Pass) -> None:
        self.passes.append(this)
        rereads = self._belief == "pass_rereads_clock"
        while self._armed and self._armed[0][0] <= (self._now if rereads else this.began):
            deadline, _, timer = self._armed.pop(0)
            this.fired.append((timer.name, self._now))
            self._fire(timer, deadline)
            if self._belief == "one_timer_a_pass":
                break
        this.left = ", ".join(f"{timer.name} {deadline}" for deadline, _, timer in self._armed)

    def _fire(self, timer: Timer, deadline: int) -> None:
        started = self._now
        self._now += timer.takes
        if timer.arms:
            self._arm(timer.arms, self._reading())
        self._armed = [
            (due, sequence, other)
            for due, sequence, other in self._armed
            if other.name != timer.cancels
            or (self._belief == "due_timer_fires" and due <= self._now)
        ]
        if timer.repeats and sum(name == timer.name for name, _ in self.fired) < RUNS:
            starts = {"counts_from_end": self._now, "catches_up": deadline}
            self._arm(timer, starts.get(self._belief, started))


def situation(random: Random) -> Situation:
    interval, slow, canceller, victim = random.sample(_NAMES[:4], 4)
    later = Timer(_NAMES[4], random.randrange(10, 50, 10))
    first, takes = random.randrange(10, 60, 10), random.randrange(20, 50, 10)
    cancel_at = first + random.randrange(10, takes + 10, 10)
    timers = [
        Timer(interval, random.randrange(20, 50, 10), random.choice([5, 10]), repeats=True),
        Timer(slow, first, takes, arms=later),
        Timer(canceller, cancel_at, cancels=victim),
        Timer(victim, cancel_at + random.choice([-10, 0, 0, 10])),
    ]
    return tuple(sorted(timers, key=lambda timer: timer.name))


def _callback(timer: Timer) -> str:
    if timer.repeats:
        return f"computes for {timer.takes} ms; in its third run, it also cancels {timer.name}"
    if timer.arms:
        arms = f"arms {timer.arms.name} with a delay of {timer.arms.delay} ms"
        return f"computes for {timer.takes} ms, and then {arms}"
    return f"cancels {timer.cancels}" if timer.cancels else "does nothing"


def _text(timers: Situation) -> str:
    rows = [
        [e.name, f"{'every' if e.repeats else 'once, after'} {e.delay} ms", _callback(e)]
        for e in timers
    ]
    return (
        "The loop of lab 09 calls `poll`, and then makes a pass over its `Timers`, again and "
        "again. No socket becomes ready, and `poll` sleeps for exactly its timeout. At time 0, "
        "before the first `poll`, these timers are armed, from the top down.\n\n"
        f"{table(['Timer', 'Fires', 'Its callback'], rows)}\n\n"
        f"{_NAMES[4]} fires once, and its callback does nothing. Only computing and sleeping take "
        "any time."
    )


def pose(timers: Situation) -> Problem | None:
    loop = _Loop(timers, "")
    steps = len(loop.passes) + len(loop.fired)
    if steps != KIND.difficulty.steps:
        return None
    [interval] = [timer.name for timer in timers if timer.repeats]

    def solve(belief: str) -> list[object]:
        run = _Loop(timers, belief)
        return [
            listed(name for name, _ in run.fired),
            max(time for name, time in run.fired if name == interval),
            listed(each.timeout for each in run.passes),
        ]

    if not is_fair(solve, _BELIEFS):
        return None
    asks = [
        question(
            "In what order do the callbacks run? Name a timer each time.", Form.SEQUENCE, _NAMES
        ),
        question(f"At what time, in ms, does the third run of {interval} start?", Form.NUMBER),
        question(
            "What timeout, in ms, does each call of `poll` get? List them in order, and stop when "
            "no timer is left.",
            Form.SEQUENCE,
        ),
    ]
    rows = [
        [e.timeout, e.began, ", ".join(f"{n} at {t}" for n, t in e.fired), e.left or "none"]
        for e in loop.passes
    ]
    working = table(["Timeout", "The pass begins at", "It fires", "Deadlines after it"], rows)
    return Problem(_text(timers), answered(asks, solve, _BELIEFS), working, steps)


KIND = Kind(
    "timers",
    "When do the timers fire?",
    ("09",),
    Difficulty(steps=11, blanks=3, traps=6),
    _BELIEFS,
    "the reference solution's timers and loop, on a virtual clock",
    lambda random: pose(situation(random)),
)
KINDS = [KIND]
