"""Divides the scenarios among the order checks, so that one fault fails only one of them.

Each check has a stage: the scenarios that use its ops, and no later stage's. Most of those use
earlier ops too. So when an earlier stage fails, a later one is excused the scenarios that use what
is broken. That is worked out afresh for each check, whichever others have been run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from autograder.order.corpus import Recorded, recorded
from autograder.order.script import parse


@dataclass(frozen=True)
class Feature:
    """A scenario has it if `least` or more of its ops are among `ops`."""

    ops: frozenset[str]
    least: int = 1

    def is_in(self, scenario: Recorded) -> bool:
        return sum(op.name in self.ops for op in scenario.script.walk()) >= self.least


QUEUES = Feature(frozenset({"tick", "micro"}))
TIMERS = Feature(frozenset({"timeout", "interval", "busy", "clear"}))
IMMEDIATES = Feature(frozenset({"immediate"}))
IO = Feature(frozenset({"io", "close"}))
STAGES = (QUEUES, TIMERS, IMMEDIATES, IO)

# A loop that runs these two can show that it drains after each callback, even if its order within
# a drain is wrong. They are main_finishes_first, with one form taken out.
_ONE_QUEUED = [
    Recorded(name, "", parse(f"({name} {name}) (log main)"), ("main", name))
    for name in ("tick", "micro")
]
_SEVERAL_QUEUED = Feature(QUEUES.ops, least=2)

type Excuse = frozenset[Feature]


def _scenarios_of(stage: Feature, excuse: Excuse) -> list[Recorded]:
    left_out = excuse.union(STAGES[STAGES.index(stage) + 1 :])
    ours = (each for each in recorded() if stage is QUEUES or stage.is_in(each))
    return [each for each in ours if not any(feature.is_in(each) for feature in left_out)]


def fault_of[Fault](
    stage: Feature, play: Callable[[Sequence[Recorded]], Fault | None]
) -> Fault | None:
    """The fault to charge to this stage. `play` returns the first fault in some scenarios."""

    @cache
    def fault(of: Feature, excuse: Excuse) -> Fault | None:
        return play(_scenarios_of(of, excuse))

    earlier = STAGES[: STAGES.index(stage)]
    if not fault(stage, frozenset()):
        return None
    if on_its_own := fault(stage, frozenset(earlier)):
        return on_its_own

    def suspects(failed: Feature, excuse: Excuse) -> list[Feature]:
        """What may be broken: the stage's own ops, or earlier ones without which it passes."""
        if failed is QUEUES:
            return [QUEUES if play(_ONE_QUEUED) else _SEVERAL_QUEUED]
        others = STAGES[: STAGES.index(failed)]
        return [failed, *(each for each in others if not fault(failed, excuse | {each}))]

    # Each of these is one way to explain all the failures so far.
    excuses: list[Excuse] = [frozenset()]
    for before in earlier:
        passing = [each for each in excuses if not fault(before, each)]
        excuses = passing or [each | {one} for each in excuses for one in suspects(before, each)]
    return fault(stage, excuses[0]) if all(fault(stage, each) for each in excuses) else None
