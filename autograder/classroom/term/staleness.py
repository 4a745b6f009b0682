"""Whether a grade was made under the policy as it is now."""

from collections.abc import Sequence

from autograder.classroom.intake.lms_names import is_moodles
from autograder.classroom.rules.deadlines import days_after, due_date
from autograder.classroom.rules.grades import adjusted, late_penalty
from autograder.classroom.rules.policy import Lateness, Policy
from autograder.classroom.term.folders import Row

_UNTIMED = "Canvas marks it late, but gives no time"  # how format 1 noted a guess


def old_guess(row: Row, policy: Policy) -> str:
    """What the first release assumed of their lateness, if that could have cost points."""
    terms = policy.terms(row.student)
    is_settled = row.override or terms.submitted or terms.days_late is not None
    if row.policy is not None or is_settled or not (row.earned and policy.charges_lateness):
        return ""
    if any(each.startswith(_UNTIMED) for each in row.notes):
        return "Canvas marks it late, and the first release guessed by how much."
    if row.penalty and is_moodles(row.origin) and not terms.deadline:
        return "The first release took points for lateness, but did not read Moodle's extensions."
    return ""


def what_changed(row: Row, student: str, policy: Policy) -> list[str]:
    """The settings that differ. `student` is their id in the term, which the row may not have."""
    now = policy.applied_to(row.student)
    if student != row.student:
        now |= policy.applied_to(student)
    if row.policy is None:
        return _contradicted(row, student if student in policy.students else row.student, policy)
    changed = [key for key in now | row.policy if now.get(key) != row.policy.get(key)]
    was_excused = row.excused and not policy.terms(row.student).excused
    return sorted(changed + ["their excuse"] * was_excused)


def has_other_points(rows: Sequence[Row], policy: Policy) -> bool:
    """Those of the written answers are in the lab's maximum, so they bear on everyone."""
    then = (rows[0].policy or {}) if rows else {}
    return then.get("question_points") != policy.applied_to("").get("question_points")


def _contradicted(row: Row, student: str, policy: Policy) -> list[str]:
    """Format 1 did not record its policy, so the grade is worked out again."""
    terms = policy.terms(student)
    if terms.score is not None or row.override:
        return ["their score"] * (not row.override or terms.score != row.score)
    if terms.adjustments:
        return ["their adjustments"]
    if row.earned is None:
        return []
    due, submitted = due_date(policy, student, None), terms.submitted or row.submitted
    is_lms = policy.lateness is Lateness.LMS
    if terms.days_late is not None:
        days = terms.days_late
    elif is_lms or not (due and policy.has_penalty):
        days = 0
    elif submitted and (submitted.tzinfo or policy.timezone):
        days = days_after(due, submitted, policy)
    elif submitted:
        return ["lateness"]
    else:
        days = 0
    if is_lms and (row.days_late or any(each.startswith(_UNTIMED) for each in row.notes)):
        return ["lateness"]
    rates = policy.late_percent_per_day, policy.late_percent_at_most
    penalty = late_penalty(adjusted(row.earned, ()), days, *rates)
    is_same = penalty == row.penalty and (days == row.days_late or not policy.has_penalty)
    return ["lateness"] * (not is_same)
