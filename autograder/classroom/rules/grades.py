"""A student's final grade: their mark, with the policy applied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from autograder.classroom.holds import Cause, Hold, class_line, replacing, score_line, student_line
from autograder.classroom.marking.mark import Mark
from autograder.classroom.records import Outcome, Student, Submission
from autograder.classroom.rules.deadlines import due_date, extension
from autograder.classroom.rules.lateness import days_late, is_left_to_the_lms
from autograder.classroom.rules.policy import Adjustment, Policy
from autograder.classroom.written.records import NOTHING_WRITTEN, Written


@dataclass(frozen=True)
class Grade:
    student: Student
    origin: str
    status: Outcome
    max_score: int
    earned: int | None  # by the checks. None, like the score, if there was nothing to judge.
    score: Decimal | None
    notes: tuple[str, ...]  # for staff
    submitted: datetime | None = None
    days_late: int = 0
    penalty: Decimal = Decimal(0)
    override: str = ""  # its reason
    holds: tuple[Hold, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()  # those that are in the score
    due: datetime | None = None  # this student's deadline
    extension: str = ""  # such as "2 extra days"
    is_excused: bool = False  # from the term's total
    is_late_in_lms: bool = False  # The LMS takes its own penalty from this score.
    policy: dict[str, str] = field(default_factory=dict)  # the settings that were applied
    written: Written = NOTHING_WRITTEN  # Its points are a part of max_score.

    @property
    def written_score(self) -> Decimal | None:
        return None if self.earned is None or not self.written.points else self.written.score

    @property
    def standing(self) -> str:
        """In a word or a figure."""
        return self.status if self.score is None else figure(self.score)


def figure(amount: Decimal | int | None) -> str:
    return "" if amount is None else f"{Decimal(amount).normalize():f}"


def out_of(score: Decimal, most: int) -> str:
    return f"{figure(score)}/{most}"


def signed(amount: Decimal) -> str:
    return f"{amount.normalize():+f}"


def adjusted(earned: Decimal | int, adjustments: Iterable[Adjustment]) -> Decimal:
    """The score before lateness. It may pass the lab's points, as extra credit."""
    return max(Decimal(0), sum((each.points for each in adjustments), Decimal(earned)))


def late_penalty(points: Decimal, days: int, per_day: Decimal, at_most: Decimal) -> Decimal:
    """The rates are percentages."""
    penalty = points * min(days * per_day, at_most) / 100
    return min(points, penalty.quantize(Decimal("0.01"), ROUND_HALF_UP))


def grade_of(
    submission: Submission,
    mark: Mark,
    policy: Policy,
    max_score: int,
    written: Written = NOTHING_WRITTEN,
) -> Grade:
    """`max_score` is that of the checks."""
    grade = _grade(submission, mark, policy, max_score + written.points, written)
    holds = (replace(e, lines=tuple(map(policy.worded, e.lines))) for e in grade.holds)
    return replace(grade, holds=tuple(holds), notes=tuple(map(policy.worded, grade.notes)))


def _grade(
    submission: Submission, mark: Mark, policy: Policy, max_score: int, written: Written
) -> Grade:
    student, upload = submission.student, submission.upload
    terms = policy.terms(student.id)
    judged = mark.outcome in {Outcome.GRADED, Outcome.DID_NOT_COMPILE}
    earned = mark.report["score"] if judged else None
    due = _due(submission, policy)
    about_answers = [written.note] * bool(written.note and written.points)
    grade = Grade(
        student,
        upload.origin,
        mark.outcome,
        max_score,
        earned,
        None,
        (*submission.remarks, *upload.notes, *upload.remarks, *mark.notes, *about_answers),
        terms.submitted or upload.timing.submitted,
        due=due,
        extension=extension(policy, student.id, due),
        is_excused=terms.excused,
        is_late_in_lms=is_left_to_the_lms(submission, policy),
        policy=policy.applied_to(student.id),
        written=written,
    )
    is_outdated = any(each.cause is Cause.STALE_POLICY for each in submission.holds)
    if terms.score is not None and not is_outdated:
        unused = ["The policy's score replaces its adjustments too."] * bool(terms.adjustments)
        if written.points:
            unused.append(f"The policy's score is out of {max_score}, with the written answers.")
        notes = (*grade.notes, *unused)
        return replace(grade, score=terms.score, override=terms.reason, notes=notes)
    points = adjusted((earned or 0) + (written.score or 0), terms.adjustments)
    days = 0 if earned is None else days_late(submission, policy)
    holds = [*submission.holds, *(_doubts(submission, mark, policy) if judged else ())]
    if judged or not holds:  # Otherwise their code may be in another upload.
        holds += _about_answers(student.id, mark.outcome, written, is_judged=judged)
    if isinstance(days, Hold):
        holds += [days] * bool(points or written.score is None)  # No penalty changes a zero.
        days = 0
    if terms.adjustments and not (judged or holds):
        reason = "The policy adjusts their score, but there is no work to score."
        holds = [Hold(Cause.NOTHING_TO_ADJUST, reason, (score_line(student.id, "to give one"),))]
    if holds and mark.outcome is not Outcome.GRADER_ERROR:
        holds = [replacing(each, student.id, terms.model_fields_set) for each in holds]
        return replace(grade, status=Outcome.HELD, holds=tuple(holds))
    if earned is None:
        return grade
    penalty = late_penalty(points, days, policy.late_percent_per_day, policy.late_percent_at_most)
    above = [f"Adjustments take it above {max_score}."] * (points > max_score)
    return replace(
        grade,
        score=points - penalty,
        notes=(*grade.notes, *above),
        days_late=days,
        penalty=penalty,
        adjustments=terms.adjustments,
    )


def _about_answers(
    student: str, outcome: Outcome, written: Written, *, is_judged: bool
) -> Iterator[Hold]:
    counted = [each for each in written.parts if each.points]
    by_hand = (score_line(student, "to settle it by hand"),)
    if outcome is Outcome.MISSING and not all(each.is_blank for each in counted):
        reason = "They handed in written answers, but none of the lab's code."
        yield Hold(Cause.ANSWERS_ALONE, reason, by_hand)
    elif is_judged and any(each.answer is None for each in counted):
        reason = (
            "An earlier release stored their upload without its written answers. Run ./lab grade "
            "on the download that has it again."
        )
        yield Hold(Cause.ANSWERS_NOT_READ, reason, by_hand)
    elif is_judged and written.score is None:
        reason = (
            "A written answer has no mark yet. Mark it in the lab's answers.html or marks.csv, and "
            "run ./lab grade again."
        )
        yield Hold(Cause.UNMARKED, reason, ())


def _due(submission: Submission, policy: Policy) -> datetime | None:
    student, upload = submission.student, submission.upload
    in_the_lms = (upload.timing if upload.files else student.timing).due
    is_placed = in_the_lms and (in_the_lms.tzinfo or policy.timezone)
    return due_date(policy, student.id, in_the_lms if is_placed else None)


def _doubts(submission: Submission, mark: Mark, policy: Policy) -> Iterator[Hold]:
    name, upload = submission.student.id, submission.upload
    terms, status = policy.terms(name), upload.timing.unknown_status
    accept = student_line(name, "accept_draft", True, "to grade it all the same")
    if not (terms.accept_draft or terms.submitted):
        if upload.timing.is_draft:
            reason = "Moodle has it as a draft, which was never submitted."
            yield Hold(Cause.DRAFT, reason, (accept, score_line(name, "to refuse it")))
        elif status and status not in policy.submitted_status:
            reason = f"Moodle's status, {status!r}, may be that of a draft."
            known = [*policy.submitted_status, status]
            line = class_line("submitted_status", known, "if it means submitted")
            yield Hold(Cause.UNKNOWN_STATUS, reason, (line, accept))
    if upload.unused_labs and mark.outcome is Outcome.DID_NOT_COMPILE:
        reason = (
            f"It does not compile, but might on the right copy of lab {upload.unused_labs[0]}. "
            "Remove the others from the download."
        )
        yield Hold(Cause.SEVERAL_COPIES, reason, (score_line(name, "to settle it by hand"),))
