"""How many days late a submission is, or why the files do not settle that."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from autograder.classroom.holds import SOME_TIME, Cause, Hold, class_line, student_line
from autograder.classroom.records import Submission, Timing, Witness
from autograder.classroom.rules.deadlines import days_after, due_date
from autograder.classroom.rules.policy import Lateness, Policy, placed
from autograder.errors import UsageError

_NEARLY_ALL = 0.8
_VERY_LATE = ((1, 60), (3, 6), (10, 2))  # In a class of at least so many, more than so many days.
_VERY_EARLY = timedelta(days=180)
_REST_OF_THE_DAY = timedelta(days=1, seconds=-1)
_ONLY_THE_POLICY = class_line("lateness", "policy", "if only the policy's deadlines count")


def days_late(submission: Submission, policy: Policy) -> int | Hold:
    """It is held only where the answer could cost points."""
    name = submission.student.id
    terms = policy.terms(name)
    if policy.lateness is Lateness.LMS:
        return _left_to_the_lms(submission, policy)
    found: int | Hold
    if terms.days_late is not None:
        found = terms.days_late
    elif not (terms.deadline or policy.deadline):
        found = 0
    elif terms.submitted:
        found = _days(terms.submitted, submission, policy)
    elif submission.upload.timing.submitted and not submission.upload.timing.is_stale:
        found = _by_the_time(submission, policy)
    else:
        found = _without_a_time(submission, policy)
    if not policy.charges_lateness:
        return 0 if isinstance(found, Hold) else found
    if isinstance(found, int) and found and submission.upload.timing.is_charged:
        return found if policy.lateness is Lateness.POLICY else _charged_twice()
    return found


def is_left_to_the_lms(submission: Submission, policy: Policy) -> bool:
    """Whether the LMS may take points that the score here still has."""
    if (
        policy.lateness is not Lateness.LMS
        or policy.terms(submission.student.id).days_late is not None
    ):
        return False
    upload, timing = submission.upload, submission.upload.timing
    return bool(upload.marked_late or timing.is_charged)


def check_deadline(submissions: Sequence[Submission], policy: Policy) -> None:
    """Raises UsageError now, rather than after half an hour of grading."""
    days, early = [], 0
    for each in (each for each in submissions if each.upload.files):
        try:
            found = days_late(each, policy)
            when = policy.deadline and each.upload.timing.submitted
            if policy.deadline and when and not policy.terms(each.student.id).submitted:
                early += placed(when, policy.timezone) < policy.deadline - _VERY_EARLY
        except ValueError as error:
            raise UsageError(f"the time at which {each.student.id} handed in: {error}") from error
        if isinstance(found, int):
            days.append(found)
    if not (policy.deadline and policy.charges_lateness and days):
        return
    day, most = policy.deadline.date(), _NEARLY_ALL * len(days)
    effects = [
        f"makes {count} of {len(days)} more than {limit} days late"
        for size, limit in _VERY_LATE
        if len(days) >= size and (count := sum(each > limit for each in days)) >= most
    ]
    effects += [f"is over {_VERY_EARLY.days} days after {early} handed in"] * (early >= most)
    if effects and policy.confirm_deadline != day:
        line = policy.worded(f"confirm_deadline = {day}  # at the top, if it is right")
        raise UsageError(
            f"the policy's deadline, {day}, {effects[0]}. Is it this term's, and this lab's? "
            f"Correct it, or put this in the policy:\n  {line}"
        )


def _days(submitted: datetime, submission: Submission, policy: Policy) -> int:
    due = due_date(policy, submission.student.id, submission.upload.timing.due)
    assert due is not None
    return days_after(due, submitted, policy)


def _by_the_time(submission: Submission, policy: Policy) -> int | Hold:
    name, timing = submission.student.id, submission.upload.timing
    assert timing.submitted is not None
    days = _days(timing.submitted, submission, policy)
    if len(_possible_days(timing, submission, policy)) > 1:
        reason = f"The day is given, {timing.submitted.date()}, but lateness turns on the hour."
        return Hold(Cause.NO_TIME, reason, _giving_the_time(name))
    if (rival := timing.rival) and days not in _possible_days(rival, submission, policy):
        return _two_times(name, timing, rival)
    if not days:
        return _on_time(timing.submitted, submission, policy)
    if policy.terms(name).deadline:
        return days
    extension = student_line(name, "deadline", SOME_TIME, "their own due date")
    if timing.unread_due:
        reason = f"They may have an extension, which cannot be read: {timing.unread_due!r}."
        return Hold(Cause.UNREAD_TIME, reason, (extension, _giving_the_days(name, days)))
    is_disputed = submission.upload.marked_late is False and policy.lateness is not Lateness.POLICY
    if is_disputed and not (timing.due and timing.witness is Witness.CANVAS):
        return Hold(
            Cause.LATENESS_DISPUTED,
            "The policy makes it late, but Canvas does not. They may have an extension there.",
            (
                _giving_the_days(name, 0),
                _ONLY_THE_POLICY,
            ),
        )
    return days


def _possible_days(timing: Timing, submission: Submission, policy: Policy) -> set[int]:
    assert timing.submitted is not None
    last = timing.submitted + _REST_OF_THE_DAY * timing.is_day_only
    return {_days(each, submission, policy) for each in (timing.submitted, last)}


def _two_times(name: str, *timings: Timing) -> Hold:
    said = {f"{each.submitted:%Y-%m-%d %H:%M:%S%z}": each.witness for each in timings}
    reason = f"It came at {', but at '.join(f'{when} by {said[when]}' for when in said)}."
    lines = (student_line(name, "submitted", when, f"to go by {said[when]}") for when in said)
    return Hold(Cause.TIMES_DISAGREE, reason, tuple(lines))


def _on_time(submitted: datetime, submission: Submission, policy: Policy) -> int | Hold:
    """An LMS knows nothing of the policy's grace and extensions. It should agree on the rest."""
    name, upload = submission.student.id, submission.upload
    is_marked = upload.timing.is_marked_late or (
        upload.marked_late and upload.timing.witness is not Witness.CANVAS
    )
    is_early = policy.deadline and placed(submitted, policy.timezone) <= policy.deadline
    if not (is_marked and is_early) or policy.lateness is Lateness.POLICY:
        return 0
    reason = (
        f"The LMS marks it late, but {upload.timing.witness} has a time before the deadline. Are "
        "that time, the deadline and the policy's timezone right?"
    )
    return Hold(Cause.LATENESS_DISPUTED, reason, (*_giving_the_time(name), _ONLY_THE_POLICY))


def _without_a_time(submission: Submission, policy: Policy) -> int | Hold:
    name, upload = submission.student.id, submission.upload
    timing, lines = upload.timing, _giving_the_time(name)
    if upload.marked_late is False and not (timing.unread and policy.lateness is Lateness.POLICY):
        return 0
    if timing.is_marked_on_time and not (timing.is_stale or timing.unread):
        return 0
    if timing.is_stale:
        reason = (
            f"The files have changed, but {timing.witness} still gives the time of the earlier "
            "ones. Bring it up to date, and run this again."
        )
        return Hold(Cause.STALE_TIME, reason, lines)
    if timing.unread:
        return Hold(Cause.UNREAD_TIME, _unread(timing), lines)
    if upload.marked_late:
        reason = "Canvas marks it late, but its download has no times. Give them with --times."
        to_canvas = class_line("lateness", "lms", "to leave all lateness to Canvas's late policy")
        return Hold(Cause.LATE_WITHOUT_TIME, reason, (*lines, to_canvas))
    reason = (
        "There is a late penalty, but nothing says when this was handed in. Give the times with "
        "--times, or in the roster's column `submitted`."
    )
    if timing.column:
        lines = (class_line("columns.submitted", timing.column, "if it is that column"), *lines)
    to_the_lms = class_line("lateness", "lms", "to take nothing off here for anyone's lateness")
    return Hold(Cause.NO_TIME, reason, (*lines, to_the_lms))


def _unread(timing: Timing) -> str:
    advice = "Write it as in 2026-10-02 23:59."
    if timing.witness is not Witness.INSTRUCTOR:
        advice = "An export in English can be read, if a zone in it is the policy's timezone."
    return f"The time in {timing.witness} cannot be read: {timing.unread!r}. {advice}"


def _left_to_the_lms(submission: Submission, policy: Policy) -> int | Hold:
    name = submission.student.id
    terms = policy.terms(name)
    if terms.days_late is not None:
        return terms.days_late
    if submission.upload.marked_late and (terms.deadline or terms.extra_days):
        reason = (
            "The policy gives an extension, but Canvas marks it late and would take points. Give "
            "the extension in Canvas, and download again."
        )
        line = student_line(name, "days_late", 0, "if Canvas is right, or has been put right")
        return Hold(Cause.LATENESS_DISPUTED, reason, (line,))
    timing = submission.upload.timing
    when = terms.submitted or timing.submitted
    is_canvass = submission.upload.marked_late is not None or timing.witness is Witness.CANVAS
    if when and policy.has_penalty and not is_canvass and (days := _days(when, submission, policy)):
        reason = (
            "It is late, and the policy leaves that to the LMS, but it is not from Canvas. "
            "Remove `lateness` to charge it here, or `late_percent_per_day` to charge nobody here."
        )
        return Hold(Cause.LATENESS_DISPUTED, reason, (_giving_the_days(name, days),))
    return 0


def _charged_twice() -> Hold:
    return Hold(
        Cause.CHARGED_TWICE,
        "Canvas's own late policy takes points for this, and so would the policy here.",
        (
            class_line("lateness", "lms", "to leave it to Canvas"),
            class_line("lateness", "policy", "once Canvas's late policy is turned off"),
        ),
    )


def _giving_the_time(name: str) -> tuple[str, ...]:
    return student_line(name, "submitted", SOME_TIME, "when it came"), _giving_the_days(name, 0)


def _giving_the_days(name: str, days: int) -> str:
    return student_line(name, "days_late", days, "or however many")
