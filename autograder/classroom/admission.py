"""Stores a submission for everyone in the class: from this download, or else an earlier one."""

import argparse
from contextlib import ExitStack
from dataclasses import replace

from autograder.classroom.books.enrolment import Place, enrol
from autograder.classroom.books.policy import Policy
from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.downloads import read_download
from autograder.classroom.intake.locating import Locator
from autograder.classroom.marking.kit import Kit
from autograder.classroom.records import Outcome, Stray, Submission, digest
from autograder.classroom.settings import Settings
from autograder.classroom.store import Store
from autograder.errors import UsageError

_CARRIED = "This download has no work of theirs for the lab, so their earlier submission stands."
_STALE_TIME = "The files have changed since an earlier run, but the time of submission has not."
_TWIN = "If it was really"


def admit(
    store: Store, kit: Kit, settings: Settings, options: argparse.Namespace
) -> tuple[list[str], list[Stray], list[str]]:
    """Returns the students' ids, what is nobody's, and remarks on the download."""
    locator, policy = Locator(kit.lab, kit.starter), settings.policy
    with ExitStack() as stack:
        ours = [options.out, *settings.paths.values()]
        entries, strays = read_download(options.submissions, stack, skip=ours, plain=options.plain)
        if not entries:
            raise UsageError(f"{options.submissions} has no student's folder, zip or tarball.")
        known = [] if options.drop_absent else store.students()
        places, unmatched = enrol(entries, settings.roster, known, policy)
        names = {each.item.name for each in entries}
        owners: dict[str, str] = {}  # by the digest of their files
        students = []
        for place in sorted(places, key=lambda each: not each.entries):
            name = place.student.id
            earlier = None if options.drop_absent else store.submission(name)
            submission = _latest(place, locator, policy, earlier)
            if submission.files:
                owners[digest(submission.files)] = name
            elif earlier and _stands(earlier, submission, names):
                submission = _carried(earlier, submission, owners.get(digest(earlier.files), ""))
            if settings.roster or submission.origin:
                _expect_zone(submission, policy)
                store.keep(submission)
                students.append(name)
    for name in {each.id for each in store.students() if options.drop_absent} - set(students):
        store.drop(name)
    remark = "Reading it as a download from Canvas or Moodle. If it is not one, add --plain."
    is_lms = any(each.claim.lms_id for each in entries)
    return sorted(students), [*strays, *unmatched], [remark] * is_lms


def _latest(
    place: Place, locator: Locator, policy: Policy, earlier: Submission | None
) -> Submission:
    student = place.student
    if not place.entries:
        return Submission(student, problem=Outcome.MISSING, notes=tuple(place.notes))
    found = collect(student, place.entries, locator, policy.terms(student.id).folder)
    notes = [*place.notes, *found.notes]
    if earlier and earlier.files and found.files and student.submitted and policy.deadline:
        has_changed = found.files != earlier.files or _STALE_TIME in earlier.notes
        if has_changed and student.submitted == earlier.student.submitted:
            notes.append(_STALE_TIME)
    return replace(found, notes=tuple(notes))


def _stands(earlier: Submission, latest: Submission, names: set[str]) -> bool:
    if latest.problem is not Outcome.MISSING or not earlier.origin:
        return False
    if latest.origin:
        return bool(earlier.files)
    # If it is still in the download, it has turned out not to be theirs.
    return not any(f", {name}, " in f", {earlier.origin}, " for name in names)


def _carried(earlier: Submission, latest: Submission, twin: str) -> Submission:
    notes = [each for each in earlier.notes if each != _CARRIED and not each.startswith(_TWIN)]
    notes.append(_CARRIED)
    if twin:
        notes.append(f"{_TWIN} {twin}'s, whose files are the same, add --drop-absent.")
    student = replace(latest.student, submitted=earlier.student.submitted)
    if not latest.origin and latest.student.submitted:  # The roster has the last word.
        student = latest.student
    return replace(earlier, student=student, notes=tuple(notes))


def _expect_zone(submission: Submission, policy: Policy) -> None:
    """Now, rather than after half an hour of grading."""
    student = submission.student
    try:
        if student.submitted and not policy.terms(student.id).submitted:
            policy.days_late(student.id, student.submitted)
    except ValueError as error:
        raise UsageError(f"the time at which {student.id} handed in: {error}") from error
