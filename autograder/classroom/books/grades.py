"""A student's final grade: their mark, with the policy applied."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from autograder.classroom.books.policy import Policy
from autograder.classroom.records import Mark, Outcome, Student, Submission


@dataclass(frozen=True)
class Grade:
    student: Student
    origin: str
    status: Outcome
    max_score: int
    earned: int | None  # by the checks. None, like the score, if there was nothing to judge.
    score: Decimal | None
    notes: tuple[str, ...]
    submitted: datetime | None = None
    days_late: int = 0
    penalty: Decimal = Decimal(0)
    override: str = ""  # its reason

    @property
    def standing(self) -> str:
        """In a word or a figure."""
        return self.status if self.score is None else figure(self.score)


def figure(amount: Decimal | int | None) -> str:
    return "" if amount is None else f"{Decimal(amount).normalize():f}"


def grade_of(submission: Submission, mark: Mark, policy: Policy, max_score: int) -> Grade:
    student = submission.student
    terms = policy.terms(student.id)
    judged = mark.outcome in {Outcome.GRADED, Outcome.DID_NOT_COMPILE}
    earned = mark.report["score"] if judged else None
    grade = Grade(
        student,
        submission.origin,
        mark.outcome,
        max_score,
        earned,
        None if earned is None else Decimal(earned),
        (*submission.notes, *mark.notes),
        terms.submitted or student.submitted,
    )
    if terms.score is not None:
        return replace(grade, score=terms.score, override=terms.reason)
    if earned is None:
        return grade
    days, notes = _lateness(submission, grade.submitted, policy)
    percent = min(days * policy.late_percent_per_day, policy.late_percent_at_most)
    penalty = (earned * percent / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    notes = (*grade.notes, *notes)
    return replace(grade, score=earned - penalty, days_late=days, penalty=penalty, notes=notes)


def _lateness(
    submission: Submission, submitted: datetime | None, policy: Policy
) -> tuple[int, tuple[str, ...]]:
    name = submission.student.id
    if submitted:
        return policy.days_late(name, submitted), ()
    if not submission.marked_late:
        return 0, ()
    said, terms = "Canvas marks it late, but gives no time", policy.terms(name)
    if not policy.deadline:
        return 0, (f"{said}.",)
    advice = "Put `submitted` in the policy to be exact."
    if terms.deadline or terms.extra_days:
        return 0, (f"{said}, so it is taken to be within the extension. {advice}",)
    return 1, (f"{said}, so it is taken to be one day late. {advice}",)
