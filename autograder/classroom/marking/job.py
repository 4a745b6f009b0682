"""What goes into a sandbox, and what comes out.

A job goes in as a pickle. Results come out as JSON, which can only ever be data.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from autograder.build.recipe import Program
from autograder.model.lab import Check
from autograder.model.results import CheckResult


@dataclass(frozen=True)
class Job:
    lab: str
    checks: tuple[str, ...]
    seed: int
    tree: dict[str, bytes]  # sources, and objects that are already compiled
    programs: dict[str, Program]  # by role
    hidden: dict[str, bytes]  # empty unless the checks are hidden ones


_RESULTS = TypeAdapter(list[CheckResult])


def write_results(results: Sequence[CheckResult]) -> str:
    return json.dumps([vars(each) | {"check": each.check.id} for each in results], default=vars)


def read_results(text: bytes, checks: Sequence[Check]) -> list[CheckResult]:
    entries = {entry["check"]: entry for entry in json.loads(text)}
    return _RESULTS.validate_python([entries[check.id] | {"check": check} for check in checks])
