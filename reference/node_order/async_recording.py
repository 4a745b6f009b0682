"""Runs lab 15's async programs in Node, and keeps those that are fair to grade."""

from collections.abc import Sequence

from autograder.order.async_model import play
from autograder.order.async_programs import on_clock, text_of
from autograder.order.corpus import Recorded
from reference.node_order import node
from reference.node_order.generate import Candidate
from reference.node_order.node_timers import node_timers
from reference.node_order.races import races_on_a_real_clock
from reference.node_order.verdicts import Unexplained


def record(candidates: Sequence[Candidate]) -> list[Recorded]:
    """A program is left out if its order depends on how Node stores its timers."""
    graded = []
    traces = node.traces([each.script for each in candidates], on_clock)
    for each, trace in zip(candidates, traces, strict=True):
        if (modelled := play(each.script, node_timers())) != trace:
            raise Unexplained(
                f"{each.name}: {text_of(each.script)}\n"
                f"  Node:  {' '.join(trace)}\n  model: {' '.join(modelled)}"
            )
        if play(each.script) == trace:
            races = races_on_a_real_clock(each.script, trace, play)
            graded.append(Recorded(each.name, each.about, each.script, trace, races))
    return graded
