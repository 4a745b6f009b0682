"""What one lab gives one student: a score, an excuse, or the reason why that is not known yet."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from pathlib import Path

from autograder.classroom.rules.grades import late_penalty
from autograder.classroom.term.folders import Row
from autograder.classroom.term.labs import TermLab


class Standing(StrEnum):
    GRADED = "graded"
    MISSING = "missing"  # for good, and so a zero
    EXCUSED = "excused"
    NOT_DUE = "not due"
    NOT_GRADED = "not graded"
    HELD = "held"


@dataclass(frozen=True)
class Decision:
    """What the instructor must do. Students never see it."""

    reason: str
    lines: tuple[str, ...] = ()  # Any one of them settles it.
    policy: Path | None = None  # where the lines go, if not in the term's


@dataclass(frozen=True)
class Result:
    lab: TermLab
    standing: Standing
    points: Decimal | None = None  # before lateness
    days_late: int = 0
    row: Row | None = None  # if the points are its own
    override: str = ""  # the reason
    is_from_lms: bool = False  # The points are what is left after the LMS's late penalty.
    decisions: tuple[Decision, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.points is None and self.standing is not Standing.EXCUSED

    def score(self, slip_days: int) -> Decimal:
        assert self.points is not None
        policy = self.lab.policy
        rates = policy.late_percent_per_day, policy.late_percent_at_most
        return self.points - late_penalty(self.points, self.days_late - slip_days, *rates)
