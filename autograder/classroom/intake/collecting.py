"""Makes one upload of all the entries that are one student's."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from autograder.classroom.holds import Cause, Hold, student_line
from autograder.classroom.intake import edition_records
from autograder.classroom.intake.answer_files import answer_files
from autograder.classroom.intake.entries import Entry
from autograder.classroom.intake.locating import Ambiguous, Locator, NothingThere
from autograder.classroom.intake.members import (
    FOREIGN_ARCHIVE,
    Member,
    Unreadable,
    naming_the_damage,
)
from autograder.classroom.intake.unpacking import unpacked
from autograder.classroom.records import AnswerFiles, Choice, Files, Outcome, Timing, Upload
from autograder.course.edition_record import RECORD
from autograder.model.digests import digest
from autograder.model.lab import Lab


def collect(
    student: str, entries: Sequence[Entry], lab: Lab, starter: Files, choice: Choice
) -> Upload:
    timings = {each.claim.timing.submitted: each.claim.timing for each in entries}
    marks = [each.marked_late for each in entries if each.marked_late is not None]
    upload = Upload(
        tuple(each.item.name for each in entries),
        choice=choice,
        answers=AnswerFiles(),
        marked_late=any(marks) if marks else None,
        attachment=max(each.attachment for each in entries),
        timing=timings[latest]
        if (latest := max(filter(None, timings), default=None))
        else Timing(),
    )
    damage: list[str] = []
    dates: list[float] = []
    members: list[Member] = []
    try:
        with ExitStack() as stack, naming_the_damage("What was handed in"):
            members, damage = unpacked(_members(entries, dates), stack)
            records = edition_records.records_in(members)
            rivals = edition_records.without_unused_editions(members, records, lab)
            try:
                found = Locator(lab, starter, choice).locate(members if choice.folder else rivals)
            except NothingThere:
                upload = replace(upload, answers=answer_files(members, "", lab))
                raise
            upload = replace(upload, answers=answer_files(members, found.folder, lab))
    except NothingThere as reason:
        problem = Outcome.UNREADABLE if damage else Outcome.MISSING
        upload = replace(upload, problem=problem, notes=tuple(damage or [str(reason)]))
    except Ambiguous as reason:
        upload = replace(upload, problem=Outcome.HELD, doubt=_asking(student, reason, choice))
    except Unreadable as reason:
        upload = replace(upload, problem=Outcome.UNREADABLE, notes=(str(reason),))
    else:
        foreign = (each.path for each in members if FOREIGN_ARCHIVE.search(each.path.name))
        damage += [f"{path} is a kind of archive that is not read." for path in foreign][:3]
        doubt = None
        if damage and not choice.folder:
            said = f"{damage[0]} It may be the work, rather than the files that can be read."
            doubt = _asking(student, Ambiguous(said, "folder", [found.folder]), choice)
        chosen = [e for e in entries if found.folder.partition("/")[0] == e.item.name]
        upload = replace(
            upload,
            timing=chosen[0].claim.timing if chosen and choice.folder else upload.timing,
            files=found.files,
            notes=(*damage, *found.notes),
            doubt=doubt,
            absent=tuple(found.absent),
            unused_labs=tuple(found.unused_labs),
            edition=edition_records.stamp_of(found.folder, records, lab),
            predates_editions=edition_records.predates_records(found.folder, members),
        )
    listed = (each for each in members if each.path.name != RECORD)
    listing = digest({}, *sorted(f"{each.path} {each.size}" for each in listed))
    dated = max(dates, default=0)
    return replace(upload, listing=listing, first_dated=dated, last_dated=dated)


def _members(entries: Sequence[Entry], dates: list[float]) -> Iterator[Member]:
    for item in (each.item for each in entries):
        for member in item.members():
            dates.append(member.modified)
            yield member.under(item.name) if item.is_folder and len(entries) > 1 else member


def _asking(student: str, doubt: Ambiguous, choice: Choice) -> Hold:
    values = [[*choice.files, each] if doubt.key == "files" else each for each in doubt.options]
    lines = (student_line(student, doubt.key, each, "to grade that one") for each in values)
    return Hold(Cause.SEVERAL_COPIES, str(doubt), tuple(lines))
