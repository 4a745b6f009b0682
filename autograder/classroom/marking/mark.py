"""The result of running the checks on one student's files."""

from collections.abc import Collection
from dataclasses import field
from typing import Any

import pydantic

from autograder.classroom.records import Outcome


@pydantic.dataclasses.dataclass(frozen=True)
class Mark:
    """What some source files earned, before any policy."""

    outcome: Outcome
    report: dict[str, Any] = field(default_factory=dict)  # as `./lab check --json` gives
    feedback: str = ""
    cause: str = ""  # of the failure to fix first
    notes: tuple[str, ...] = ()
    # For re-scoring: each check's result in each attempt. A mark that was re-scored has none.
    attempts: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)


def attempt_name(own: Collection[str]) -> str:
    """`own` are the earlier labs in it that are the student's."""
    return " ".join(sorted(own))
