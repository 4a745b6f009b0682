"""Decides which scenarios are graded, and accounts for each one that is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from autograder.order.corpus import Recorded, smallest_first
from autograder.order.model import play
from autograder.order.script import Script
from reference.node_order import node
from reference.node_order.generate import Candidate, fresh_candidates
from reference.node_order.node import Trace
from reference.node_order.node_timers import Quirk, node_timers
from reference.node_order.races import races_on_a_real_clock


class Unexplained(Exception):
    """Node did what the model does not, so the model or the recorder is wrong."""


@dataclass(frozen=True)
class Excluded:
    name: str
    script: Script
    node_trace: Trace
    heap_trace: Trace
    causes: tuple[Quirk, ...]


@dataclass(frozen=True)
class Verdicts:
    graded: list[Recorded]
    excluded: list[Excluded]


def _causes(script: Script, trace: Trace) -> tuple[Quirk, ...]:
    """The fewest quirks that are enough to give Node's trace."""
    choices = (some for size in range(1, len(Quirk) + 1) for some in combinations(Quirk, size))
    return next(some for some in choices if play(script, node_timers(frozenset(some))) == trace)


def decide(candidates: Sequence[Candidate], traces: Sequence[Trace]) -> Verdicts:
    """Sorts scenarios by Node's traces, every one of which the model of Node must reproduce."""
    graded, excluded = [], []
    for candidate, trace in zip(candidates, traces, strict=True):
        name, script = candidate.name, candidate.script
        if (modelled := play(script, node_timers())) != trace:
            raise Unexplained(
                f"{name}: {script}\n  Node:  {' '.join(trace)}\n  model: {' '.join(modelled)}"
            )
        if (heap_trace := play(script)) == trace:
            races = races_on_a_real_clock(script, trace)
            graded.append(Recorded(name, candidate.about, script, trace, races))
        else:
            excluded.append(Excluded(name, script, trace, heap_trace, _causes(script, trace)))
    return Verdicts(graded, excluded)


def record(candidates: Sequence[Candidate]) -> Verdicts:
    return decide(candidates, node.traces([each.script for each in candidates]))


def fresh_graded(seed: str) -> list[Recorded]:
    """Plays about 150 new scenarios in live Node, and returns those that would be graded."""
    return sorted(record(fresh_candidates(seed, 150)).graded, key=smallest_first)
