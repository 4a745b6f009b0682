"""When one student's work is due, after any extension."""

import math
from datetime import datetime, timedelta

from autograder.classroom.rules.policy import Policy, placed

_SAME_TIME = timedelta(minutes=1)  # An LMS may take 23:59 for either end of that minute.


def due_date(policy: Policy, student: str, in_the_lms: datetime | None) -> datetime | None:
    """Raises ValueError if the LMS's date counts, and nothing gives its time zone."""
    terms = policy.terms(student)
    deadline = terms.deadline or policy.deadline
    if deadline is None:
        return in_the_lms and placed(in_the_lms, policy.timezone)
    zone = policy.timezone or deadline.tzinfo
    due = deadline.astimezone(zone) + timedelta(float(terms.extra_days or 0))
    if in_the_lms and not terms.deadline:
        return max(due, placed(in_the_lms, policy.timezone).astimezone(zone))
    return due


def days_after(due: datetime, submitted: datetime, policy: Policy) -> int:
    """A day that has begun counts. Each ends at the deadline's time on the clock."""
    # Times in one zone subtract by the clock.
    late = placed(submitted, policy.timezone).replace(microsecond=0).astimezone(due.tzinfo) - due
    if late <= timedelta(minutes=float(policy.grace_minutes)):
        return 0
    return math.ceil(late / timedelta(days=1))


def extension(policy: Policy, student: str, due: datetime | None) -> str:
    """In a few words, or none if `due` is no later than the class's deadline."""
    terms = policy.terms(student)
    if due is None or not (policy.deadline or terms.deadline):
        return ""
    if policy.deadline and due - policy.deadline < _SAME_TIME:
        return ""
    if terms.extra_days and not terms.deadline and due == due_date(policy, student, None):
        return f"{terms.extra_days.normalize():f} extra day{'s' * (terms.extra_days != 1)}"
    return f"until {due:%Y-%m-%d %H:%M}"
