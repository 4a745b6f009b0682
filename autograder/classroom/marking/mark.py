"""The result of running the checks on one student's files."""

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
