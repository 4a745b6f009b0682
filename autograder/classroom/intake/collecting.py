"""Makes one submission of all the entries that are one student's."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from autograder.classroom.intake.downloads import Entry
from autograder.classroom.intake.locating import Locator, NothingThere
from autograder.classroom.intake.members import Member, Unreadable, naming_the_damage
from autograder.classroom.intake.unpacking import unpacked
from autograder.classroom.records import Outcome, Student, Submission


def collect(
    student: Student, entries: Sequence[Entry], locator: Locator, choice: str
) -> Submission:
    known = [each.claim.submitted for each in entries if each.claim.submitted]
    submission = Submission(
        replace(student, submitted=student.submitted or max(known, default=None)),
        origin=", ".join(each.item.name for each in entries),
        marked_late=any(each.marked_late for each in entries),
    )
    damage: list[str] = []
    try:
        with ExitStack() as stack, naming_the_damage(submission.origin):
            members, damage = unpacked(_members(entries), stack)
            files, notes = locator.locate(members, choice)
    except NothingThere as reason:
        problem = Outcome.UNREADABLE if damage else Outcome.MISSING
        return replace(submission, problem=problem, notes=tuple(damage or [str(reason)]))
    except Unreadable as reason:
        return replace(submission, problem=Outcome.UNREADABLE, notes=(str(reason),))
    return replace(submission, files=files, notes=(*damage, *notes))


def _members(entries: Sequence[Entry]) -> Iterator[Member]:
    for item in (each.item for each in entries):
        for member in item.members():
            yield member.under(item.name) if item.is_folder and len(entries) > 1 else member
