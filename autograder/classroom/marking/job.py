"""What goes into a sandbox, and what comes out.

A job goes in as a pickle. Results come out as JSON, which can only ever be data.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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


type Entry = dict[str, Any]  # a result, as JSON

_RESULT = TypeAdapter(CheckResult)


def entry_of(result: CheckResult) -> Entry:
    entry: Entry = json.loads(json.dumps(vars(result) | {"check": result.check.id}, default=vars))
    return entry


def result_of(entry: Entry, check: Check) -> CheckResult:
    return _RESULT.validate_python(entry | {"check": check})


def write_results(results: Sequence[CheckResult]) -> str:
    return json.dumps(list(map(entry_of, results)))


def read_results(text: bytes, checks: Sequence[Check]) -> list[CheckResult]:
    entries = {entry["check"]: entry for entry in json.loads(text)}
    return [result_of(entries[check.id], check) for check in checks]
