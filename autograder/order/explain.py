"""Says why a scenario has its order."""

from itertools import groupby

from autograder.order.model import Logged, log_of
from autograder.order.script import Script

_QUEUES = {"tick": " (tick)", "micro": " (microtask)"}


def by_phase(script: Script) -> str:
    """A Markdown table, with a row for each phase in which something is logged."""
    lines = ["| Iteration | Phase | What runs, in order |", "|---|---|---|"]
    for (iteration, phase), logged in groupby(log_of(script), lambda e: (e.iteration, e.phase)):
        where = "main script" if phase == "main" else phase
        ids = ", ".join(map(_named, logged))
        lines.append(f"| {iteration or 'before the loop'} | {where} | {ids} |")
    return "\n".join(lines)


def _named(logged: Logged) -> str:
    return f"`{logged.op.id}`{_QUEUES.get(logged.op.name, '')}"
