"""Groups the students who have no score, so that one reason is read, and settled, once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from autograder.classroom.holds import SOME_TIME, Cause, score_line
from autograder.classroom.records import Outcome
from autograder.classroom.rules.grades import Grade
from autograder.classroom.rules.policy import Policy

_STUDENT_KEY = re.compile(r'^students\."(?:[^"\\]|\\.)*"\.', re.MULTILINE)
TITLES: dict[Cause | Outcome, str] = {
    Cause.NO_TIME: "No time of submission",
    Cause.UNREAD_TIME: "A time cannot be read",
    Cause.STALE_TIME: "New files, but the old time",
    Cause.TIMES_DISAGREE: "Two times disagree",
    Cause.LATE_WITHOUT_TIME: "Late, but by how much?",
    Cause.LATENESS_DISPUTED: "The policy and the LMS disagree on lateness",
    Cause.CHARGED_TWICE: "Lateness would be charged twice",
    Cause.DRAFT: "Only a draft",
    Cause.UNKNOWN_STATUS: "Perhaps only a draft",
    Cause.UNCERTAIN_OWNER: "Is this their work?",
    Cause.UNKNOWN_GROUP: "Are they in this group?",
    Cause.ANONYMOUS: "Anonymous work",
    Cause.SEVERAL_COPIES: "Which copy counts?",
    Cause.BROKEN_REUPLOAD: "A later upload is not whole",
    Cause.UNCERTAIN_ORDER: "Which upload counts?",
    Cause.NEWER_WORK: "Newer work is not downloaded",
    Cause.NOT_DOWNLOADED: "Their work is not downloaded",
    Cause.STALE_POLICY: "New work since your decision",
    Cause.NOTHING_TO_ADJUST: "An adjustment, but no work",
    Cause.UNMARKED: "Written answers to mark",
    Cause.ANSWERS_NOT_READ: "Written answers were not read",
    Cause.ANSWERS_ALONE: "Written answers, but no code",
    Outcome.GRADER_ERROR: "The grader failed",
    Outcome.UNREADABLE: "The upload cannot be read",
    Outcome.MISSING: "Nothing handed in",
}
_ADVICE = {
    Outcome.GRADER_ERROR: "The same command tries these again.",
    Outcome.UNREADABLE: "Ask for the work again, or set a score.",
    Outcome.MISSING: "The score stays blank unless you set one.",
}


@dataclass(frozen=True)
class Case:
    """One student's part in a decision."""

    student: str
    reason: str
    lines: tuple[str, ...]  # Any one of them settles it for this student.


@dataclass(frozen=True)
class Decision:
    title: str
    status: Outcome
    class_lines: tuple[str, ...]  # Any one of them settles it for all.
    cases: Sequence[Case]

    @property
    def students(self) -> list[str]:
        return list(dict.fromkeys(each.student for each in self.cases))

    @property
    def common_reason(self) -> str:
        first, *others = {each.reason for each in self.cases}
        return "" if others else first

    @property
    def is_about_marking(self) -> bool:
        return self.title == TITLES[Cause.UNMARKED]

    @property
    def advice(self) -> str:
        return _ADVICE.get(self.status, "")

    @property
    def batches(self) -> list[list[str]]:
        """For each setting that every student is offered, all their lines."""
        lines = defaultdict(list)
        for line in dict.fromkeys(line for case in self.cases for line in case.lines):
            lines[_STUDENT_KEY.sub("", line)].append(line)
        return [
            theirs
            for setting, theirs in lines.items()
            if len(theirs) == len(self.cases) and SOME_TIME not in setting
        ]


def decisions(grades: Sequence[Grade], policy: Policy) -> list[Decision]:
    """The largest is first."""
    groups: dict[tuple[Cause | Outcome, Outcome, tuple[str, ...]], list[Case]] = defaultdict(list)
    for grade in grades:
        for kind, reason, lines in _questions(grade, policy):
            own = tuple(each for each in lines if _STUDENT_KEY.match(each))
            for_all = tuple(each for each in lines if each not in own)
            groups[kind, grade.status, for_all].append(Case(grade.student.id, reason, own))
    found = [
        Decision(TITLES[kind], status, for_all, cases)
        for (kind, status, for_all), cases in groups.items()
    ]
    return sorted(found, key=lambda each: -len(each.cases))


def _questions(
    grade: Grade, policy: Policy
) -> Iterator[tuple[Cause | Outcome, str, tuple[str, ...]]]:
    for hold in grade.holds:
        notes = grade.notes if hold.cause is Cause.BROKEN_REUPLOAD else ()
        yield hold.cause, " ".join([hold.reason, *notes]), hold.lines
    is_let_off = grade.is_excused and grade.status is Outcome.MISSING
    if grade.score is None and not (grade.holds or is_let_off):
        lines = (policy.worded(score_line(grade.student.id, "or whatever you give")),)
        yield (
            grade.status,
            " ".join(grade.notes),
            lines * (grade.status is not Outcome.GRADER_ERROR),
        )
