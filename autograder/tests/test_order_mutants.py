"""For each way to get a rule of the loop wrong, a tiny directed scenario shows the mistake."""

import inspect

import pytest

from autograder.order import model, stages
from autograder.order.corpus import recorded

PHASES = """\
            self._poll()
            self._check()
            self._close()
            self._run_timers()
"""
DRAIN = "        while self._ticks or self._microtasks:\n"
TICKS = "            while self._ticks:\n                self._ticks.popleft()()\n"
MICROTASKS = "            while self._microtasks:\n                self._microtasks.popleft()()\n"
START = "        self._drain()\n        self._run_timers()\n"
ALIVE = "while self._has_work() or self._timers.wake_at() is not None"
SLEEP = "if not self._has_work() and"
WAKE = "max(self._clock.now, wake_at)"
REARM = "        if timer.repeats and not timer.cleared:\n            self._arm(timer, started)\n"
FIRE = "self._fire(heapq.heappop(self._heap)[2])"
LAST_READING = {
    "        self.now = 0\n": "        self.now = self.last = 0\n",
    "        return self.now\n": "        self.last = self.now\n        return self.now\n",
}


def phases(order):
    lines = dict(zip(("poll", "check", "close", "timers"), PHASES.splitlines(True), strict=True))
    return {PHASES: "".join(lines[name] for name in order.split())}


def batch(name, replacement):
    """Replaces the call that runs a phase's batch. `each(batch)` runs it with no drains."""
    each = "def each(batch):\n    [it.callback() for it in batch if not it.cleared]\n\n\ndef play("
    return {f"self._run_batch({name})": replacement.replace("BATCH", name), "def play(": each}


def blind_batch(name):
    return batch(name, "self._run_batch([it for it in BATCH if not it.cleared], blind=True)") | {
        "batch: Iterable[Handle])": "batch, blind=False)",
        "if not handle.cleared:": "if blind or not handle.cleared:",
    }


BATCHES = {"poll": "ready", "check": "immediates", "close": "reversed(closing)"}
QUEUES = {"poll": "_readable", "check": "_immediates", "close": "_closing"}

# Each mutant maps text in the model to its replacement.
MUTANTS = {
    "microtasks before ticks": {TICKS + MICROTASKS: MICROTASKS + TICKS},
    "one round of draining": {DRAIN: "        for _ in range(1):\n"},
    "two rounds of draining": {DRAIN: "        for _ in range(2):\n"},
    "no drain without a tick": {DRAIN: "        while self._ticks:\n"},
    "a snapshot of ticks": {"while self._ticks:": "for _ in range(len(self._ticks)):"},
    "a snapshot of microtasks": {"while self._microtasks:": "for _ in list(self._microtasks):"},
    "ticks between microtasks": {"while self._microtasks:": "if self._microtasks:"},
    "newest tick first": {"_ticks.popleft": "_ticks.pop"},
    "newest microtask first": {"_microtasks.popleft": "_microtasks.pop"},
    "timers before main's drain": {START: "        self._run_timers(); self._drain()\n"},
    "no timers before the loop": {START: "        self._drain()\n"},
    "timers twice before the loop": {START: START + "        self._run_timers()\n"},
    "check before poll": phases("check poll close timers"),
    "close before check": phases("poll close check timers"),
    "timers before check": phases("poll timers check close"),
    "timers before close": phases("poll check timers close"),
    "timers at both ends": phases("timers poll check close timers"),
    "no poll with a timeout of 0": {
        "        ready, self": "        if self._immediates: return\n        ready, self"
    },
    "timers do not keep it alive": {ALIVE: "while self._has_work()"},
    "oversleeps": {WAKE: "max(self._clock.now, wake_at + 1)"},
    "sleeps by an old reading": LAST_READING
    | {WAKE: "self._clock.now + max(0, wake_at - self._clock.last)"},
    "deadline from an old reading": LAST_READING
    | {"self._arm(timer, self._clock.read())": "self._arm(timer, self._clock.last)"},
    "a delay of 0 stays 0": {"max(op.ms, 1)": "op.ms"},
    "a delay of 0 is 2": {"max(op.ms, 1)": "op.ms or 2"},
    "newest wins a tie": {"next(self._sequence)": "-next(self._sequence)"},
    "shortest delay wins a tie": {"next(self._sequence)": "(timer.duration, next(self._sequence))"},
    "an interval keeps its first place": {
        "next(self._sequence)": "vars(timer).setdefault('place', next(self._sequence))"
    },
    "fires 1 ms early": {"deadline <= now": "deadline <= now + 1"},
    "a pass rereads the clock": {"deadline <= now": "deadline <= self._clock.read()"},
    "one timer in a pass": {"while (deadline :=": "if (deadline :="},
    "one drain after the timers": {REARM + "        self._drain()\n": REARM}
    | {FIRE: FIRE + "\n        self._drain()"},
    "a due timer cannot be cleared": {
        "        timer.cleared = True": "        timer.cleared = timer.deadline > self._clock.now"
        " or timer.repeats"
    },
    "an interval counts from its end": {"(timer, started)": "(timer, self._clock.read())"},
    "an interval catches up": {"(timer, started)": "(timer, timer.deadline)"},
    "an interval counts from the pass": LAST_READING
    | {"started = self._clock.read()": "started = self._clock.last"},
    "re-armed before its body": {
        "        timer.callback()\n" + REARM: REARM + "        timer.callback()\n"
    },
    "re-armed after its ticks": {
        REARM + "        self._drain()\n": "        self._drain()\n" + REARM
    },
    "re-armed though it cleared itself": {
        "            self._call(op)\n": "            self._call(op); timer.cleared = False\n"
    },
    "newest immediate first": batch("immediates", "self._run_batch(BATCH[::-1])"),
    "newest pipe first": batch("ready", "self._run_batch(BATCH[::-1])"),
    "oldest close first": {"reversed(closing)": "closing"},
    "a batched immediate cannot be cleared": blind_batch("immediates"),
    "a stale event is delivered": blind_batch("ready"),
}
for phase, name in BATCHES.items():
    queue = QUEUES[phase]
    others = " or ".join(f"self.{each}" for each in QUEUES.values() if each != queue)
    call = f"            self._{phase}()\n"
    MUTANTS |= {
        f"one drain after {phase}": batch(name, "each(BATCH); self._drain()"),
        f"{phase} takes no snapshot": {call: f"{call}            while self.{queue}:\n    {call}"},
        f"{phase} runs one callback": batch(
            name,
            f"left = list(BATCH); self.{queue} += left[{':0:-1' if phase == 'close' else '1:'}];"
            " self._run_batch(left[:1])",
        ),
        f"sleeps with work for {phase}": {SLEEP: f"if not ({others}) and"},
        f"work for {phase} does not keep it alive": {
            ALIVE: f"while {others} or self._timers.wake_at() is not None"
        },
    }


def mutated(edits):
    source = inspect.getsource(model)
    for old, new in edits.items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    mutant = {"__name__": model.__name__}
    exec(source, mutant)
    return mutant["play"]


def failures(edits):
    """The directed scenarios that the model gets wrong once edited, smallest first."""
    play = mutated(edits)
    return [each for each in recorded() if each.about and play(each.script) != each.trace]


def failed_stages(edits):
    play = mutated(edits)

    def first_wrong(scenarios):
        assert scenarios
        return next((each for each in scenarios if play(each.script) != each.trace), None)

    return [stage for stage in stages.STAGES if stages.fault_of(stage, first_wrong)]


def test_model_with_no_edits_fails_nothing():
    assert failures({}) == []


@pytest.mark.parametrize("name", MUTANTS)
def test_mutant_fails_a_tiny_directed_scenario(name):
    failed = failures(MUTANTS[name])
    assert failed
    assert failed[0].script.size <= 6


@pytest.mark.parametrize("name", MUTANTS)
def test_one_fault_fails_one_check(name):
    assert len(failed_stages(MUTANTS[name])) == 1


@pytest.mark.parametrize("first", ["microtasks before ticks", "newest wins a tie"])
@pytest.mark.parametrize(
    "second", ["one drain after check", "newest immediate first", "one drain after poll"]
)
def test_one_fault_does_not_hide_another(first, second):
    apart = failed_stages(MUTANTS[first]) + failed_stages(MUTANTS[second])
    assert failed_stages(MUTANTS[first] | MUTANTS[second]) == apart
