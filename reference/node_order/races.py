"""Decides whether a scenario's order survives a real clock, where every step takes some time."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from autograder.order import model
from autograder.order.model import Clock, Store
from autograder.order.script import TIMERS, Op, Script
from reference.node_order.node_timers import node_timers

# So long that the slips below never add up to one ms of the scenario.
_STRETCH = 100_000
_CHANCES = (0.02, 0.1, 0.3, 0.6, 1.0)
_TRIALS = 100


class _SlippingClock(Clock):
    """A little time may have passed before any reading."""

    def __init__(self, trial: int) -> None:
        super().__init__()
        self._random = Random(trial)
        self._chance = _CHANCES[trial % len(_CHANCES)]

    def read(self) -> int:
        if self._random.random() < self._chance:
            self.now += self._random.choice((1, 1, 2, 10))
        return self.now


def _stretched(op: Op) -> Op:
    ms = op.ms if op.name == "busy" else max(op.ms, 1)
    return replace(op, ms=ms * _STRETCH, body=tuple(map(_stretched, op.body)))


def races_on_a_real_clock(
    script: Script,
    trace: tuple[str, ...],
    play: Callable[[Script, Store, Clock], tuple[str, ...]] = model.play,
) -> bool:
    """Whether tiny delays can change the trace, however far time is stretched."""
    if not script.op_names & TIMERS:
        return False
    stretched = Script(tuple(map(_stretched, script.ops)))
    clocks = [Clock(), *map(_SlippingClock, range(_TRIALS))]
    return any(play(stretched, node_timers(), clock) != trace for clock in clocks)
