"""What goes into a sandbox, and what comes out.

A job goes in as a pickle. Results come out as JSON, which can only ever be data.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from autograder.build.recipe import Program
from autograder.model.lab import Check
from autograder.model.results import CheckResult, Diagnosis, Gap, Status, Table


@dataclass(frozen=True)
class Job:
    lab: str
    checks: tuple[str, ...]
    seed: int
    tree: dict[str, bytes]  # sources, and objects that are already compiled
    programs: dict[str, Program]  # by role
    hidden: dict[str, bytes]  # empty unless the checks are hidden ones


def write_results(results: Sequence[CheckResult]) -> str:
    return json.dumps(
        [
            {
                **vars(each),
                "check": each.check.id,
                "diagnosis": each.diagnosis and asdict(each.diagnosis),
                "tables": [asdict(table) for table in each.tables],
            }
            for each in results
        ]
    )


def read_results(text: bytes, checks: Sequence[Check]) -> list[CheckResult]:
    entries = {entry["check"]: entry for entry in json.loads(text)}
    return [_result(check, entries[check.id]) for check in checks]


def _result(check: Check, entry: dict[str, Any]) -> CheckResult:
    if diagnosis := entry["diagnosis"]:
        diagnosis = Diagnosis(**{**diagnosis, "gap": diagnosis["gap"] and Gap(**diagnosis["gap"])})
    tables = [Table(**table) for table in entry["tables"]]
    typed = {"status": Status(entry["status"]), "diagnosis": diagnosis, "tables": tables}
    return CheckResult(**{**entry, **typed, "check": check})
