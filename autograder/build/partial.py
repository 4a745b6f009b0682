"""Links what did compile, so that an error in one file does not fail the tests of the others.

A call to code that was left out crashes, which fails that test. A lab's own program is never made
this way. So every build error still fails some check.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.build.action_graph import Command
from autograder.build.recipe import Program, Unit
from autograder.build.suites import suites_in
from autograder.model.lab import Check, Lab

# In a position-independent program the loader would look for the missing code, and refuse to start.
_LEAVING_GAPS = ("-no-pie", "-Wl,--unresolved-symbols=ignore-all")


@dataclass(frozen=True)
class Plan:
    linking: tuple[Command, ...]
    checks: frozenset[str]  # the ids of those that it may pass


def plan(
    lab: Lab,
    checks: Sequence[Check],
    role: str,
    program: Program,
    failed: Collection[Unit],
    tree: Mapping[str, bytes],
) -> Plan | None:
    """`checks` are all that the program is for, and `failed` are the units that did not compile."""
    folders = {unit: Path(unit.source).parent.name for unit in failed}
    if role.endswith(lab.program) or "given" in folders.values():
        return None
    tests = [tree[unit.source] for unit in failed if folders[unit] == "tests"]
    # Another file may have more cases of these suites, but those are not the whole check.
    incomplete = {name for text in tests for name in suites_in(text)}
    ids = [check.id for check in checks if role in check.programs]
    if len(tests) == len(failed) and incomplete.isdisjoint(ids):
        # No check is sure to meet this error, as when a function is missing. The last one pays.
        incomplete.update(ids[-1:])
    if not (open_ := frozenset(ids) - incomplete):
        return None
    missing = {unit.output for unit in failed}
    *archiving, link = (tuple(w for w in each if w not in missing) for each in program.linking)
    return Plan((*archiving, (*link, *_LEAVING_GAPS)), open_)
