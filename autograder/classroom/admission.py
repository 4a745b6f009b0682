"""Finds the submission of everyone in the class: in this download, or else an earlier one."""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from autograder.classroom.holds import Cause, Hold
from autograder.classroom.intake.collecting import collect
from autograder.classroom.intake.downloads import read_download
from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.intake.locating import from_the_starter
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.old_editions import Editions
from autograder.classroom.people import enrolment
from autograder.classroom.people.enrolment import Place
from autograder.classroom.records import Stray, Student, Submission, Timing, Upload
from autograder.classroom.rules.lateness import check_deadline
from autograder.classroom.rules.policy import Policy
from autograder.classroom.rules.uploads import History
from autograder.classroom.settings import Settings
from autograder.classroom.store import Record, Store
from autograder.errors import UsageError


@dataclass(frozen=True)
class Admitted:
    submissions: list[Submission]  # one for each student, in the order of their ids
    strays: list[Stray]
    remarks: list[str]  # on the download
    has_matches: bool  # Something in this download is somebody's.


def admit(
    store: Store, snapshot: Snapshot, settings: Settings, options: argparse.Namespace
) -> Admitted:
    """Nothing is stored unless it returns."""
    policy = settings.policy
    editions = Editions(snapshot.lab)
    stored = store.records()
    earlier = [] if options.drop_absent else stored
    with ExitStack() as stack:
        entries, strays = read_download(
            options.submissions,
            stack,
            skip=[options.out, *settings.paths.values()],
            plain=options.plain,
            encoding=settings.names_encoding,
            canvas_ids={each.lms_id for each in settings.roster},
        )
        absent = [each.claim for each in entries if each.is_absent]
        if not (entries := [each for each in entries if not each.is_absent]):
            raise UsageError(f"{options.submissions} has no student's folder, zip or tarball.")
        people = _the_class(entries, [each.student for each in earlier], settings)
        places, unmatched = enrolment.enrol(
            entries,
            enrolment.with_times(people, absent),
            policy,
            snapshot.lab,
            has_roster=bool(settings.roster),
        )
        uploads = {
            each.student.id: _upload(each, snapshot, policy) for each in places if each.entries
        }
    names = {each.item.name for each in entries}
    anonymity_has_ended = any(each.kind is Kind.CANVAS for each in entries)
    records, submissions = [], []
    for place in places:
        before = _earlier_record(place.student, earlier)
        if anonymity_has_ended:
            doubts = {n: e for n, e in before.doubts.items() if e.cause is not Cause.ANONYMOUS}
            before = replace(before, doubts=doubts)
        record, submission = _settled(place, before, uploads.get(place.student.id), names, policy)
        if settings.roster or record.uploads:
            records.append(record)
            upload = editions.noted(_on_todays_starter(submission.upload, snapshot))
            submissions.append(replace(submission, upload=upload))
    check_deadline(submissions, policy)
    kept = {each.student.id for each in records}
    for record in records:
        store.keep(record)
    for name in {each.student.id for each in stored if options.drop_absent} - kept:
        store.drop(name)
    remark = "Reading it as a download from Canvas or Moodle. If it is not one, add --plain."
    remarks = [remark] * any(each.claim.lms_id for each in entries)
    remarks += editions.remarks([each.upload for each in submissions])
    return Admitted(submissions, [*strays, *unmatched], remarks, bool(uploads))


def _the_class(
    entries: Sequence[Entry], known: Sequence[Student], settings: Settings
) -> list[Student]:
    people = settings.roster or enrolment.everyone_in(entries, known, settings.policy)
    where = "on the roster" if settings.roster else "in the download, and there is no --roster"
    enrolment.check_names(people, settings.policy, settings.policy_path, where)
    timed = enrolment.with_times(people, settings.times)
    if settings.times and timed == people and not any(e.timing.submitted for e in people):
        raise UsageError(f"{settings.paths['times']} has the time of nobody in this class.")
    return timed


def _upload(place: Place, snapshot: Snapshot, policy: Policy) -> Upload:
    name = place.student.id
    upload = collect(name, place.entries, snapshot.lab, snapshot.starter, policy.terms(name).choice)
    if not place.is_shared:
        return upload
    # A file or folder may be named for whoever handed it in, so only staff are told of those.
    notes = from_the_starter(upload.absent)
    return replace(upload, notes=notes, remarks=tuple(e for e in upload.notes if e not in notes))


def _on_todays_starter(upload: Upload, snapshot: Snapshot) -> Upload:
    """One from an earlier download was stored with the starter of that day."""
    if upload.problem:
        return upload
    folder = snapshot.lab.package()
    stand_ins = {f"{folder}/{name}" for name in upload.absent}
    files = {path: text for path, text in upload.files.items() if path not in stand_ins}
    absent = tuple(name for name in snapshot.lab.files if f"{folder}/{name}" not in files)
    files |= {f"{folder}/{name}": snapshot.starter[f"{folder}/{name}"] for name in absent}
    if absent == upload.absent:
        return replace(upload, files=files)
    notes = (each for each in upload.notes if each not in from_the_starter(upload.absent))
    return replace(upload, files=files, absent=absent, notes=(*notes, *from_the_starter(absent)))


def _earlier_record(student: Student, records: Sequence[Record]) -> Record:
    """A new roster may have changed the ids, but not the LMS's."""
    same_id = [e for name in (student.id, student.email) for e in records if e.student.id == name]
    if not student.lms_id:
        return next(iter(same_id), Record(student))
    by_lms = [each for each in (*same_id, *records) if each.student.lms_id == student.lms_id]
    return next(iter([*by_lms, *same_id]), Record(student))


def _settled(
    place: Place, before: Record, upload: Upload | None, names: set[str], policy: Policy
) -> tuple[Record, Submission]:
    student = place.student
    ignored = policy.terms(student.id).ignore
    # What is still in the download, but not as theirs, has turned out not to be theirs.
    others = names - set(upload.names if upload else ())
    history = History(student, [e for e in before.uploads if others.isdisjoint(e.names)], policy)
    if upload:
        history.add(upload, before.rulings)
    submission = history.settle()
    gone = {} if upload else {n: e for n, e in before.doubts.items() if n not in (*names, *ignored)}
    doubts = place.doubts | ({} if submission.upload.files else place.idle_doubts)
    shown = {name: _from_earlier(each) for name, each in gone.items()} | doubts
    holds = [enrolment.as_one(student.id, shown, ignored)] if shown else []
    kept = gone | {name: each for name, each in doubts.items() if name in names}
    rulings = policy.terms(student.id).rulings
    record = Record(replace(student, timing=Timing()), tuple(history.uploads), kept, rulings)
    remarks = (*place.remarks, *submission.remarks)
    holds += [e for e in submission.holds if not (shown and e.cause is Cause.NOT_DOWNLOADED)]
    return record, replace(submission, holds=tuple(holds), remarks=remarks)


def _from_earlier(doubt: Hold) -> Hold:
    advice = (
        "That was in an earlier download, so run this on that one again. If you graded that "
        "download by mistake, add --drop-absent instead."
    )
    return replace(doubt, reason=f"{doubt.reason} {advice}")
