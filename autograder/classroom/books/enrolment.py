"""Puts the download, the roster, the gradebook and the policy's names together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from autograder.classroom.books.matching import match
from autograder.classroom.books.policy import Policy
from autograder.classroom.intake.downloads import Entry
from autograder.classroom.records import Stray, Student
from autograder.errors import UsageError


@dataclass
class Place:
    """A student, and what in the download is theirs."""

    student: Student
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def joined(roster: Sequence[Student], book: Sequence[Student]) -> tuple[list[Student], list[str]]:
    """The roster, with what the gradebook adds about each student, or either alone; and doubts."""
    if not (roster and book):
        return [*roster, *book], []
    rows = defaultdict(list)
    matches = match(book, roster, {})
    for row in book:
        if student := matches[row.id].student:
            rows[student.id].append(row)
    people = [_merged(e, rows[e.id][0]) if len(rows[e.id]) == 1 else e for e in roster]
    return people, [each.remark for each in matches.values() if each.student and each.remark]


def _merged(student: Student, other: Student) -> Student:
    return replace(
        student,
        name=student.name or other.name,
        email=student.email or other.email,
        lms_id=student.lms_id or other.lms_id,
        submitted=student.submitted or other.submitted,
    )


def enrol(
    entries: Sequence[Entry], roster: Sequence[Student], known: Sequence[Student], policy: Policy
) -> tuple[list[Place], list[Stray]]:
    """With no roster, the class is whoever is in the download, or `known` from an earlier one."""
    claims = [replace(each.claim, submitted=None) for each in entries]  # The entry has its time.
    people = roster or {each.id: each for each in (*known, *claims)}.values()
    places = {each.id: Place(each) for each in people}
    for name in policy.students:
        if name not in places:
            ids = {n: e.id for e in people for n in (e.name, e.lms_id, *e.other_ids, e.id) if n}
            near = get_close_matches(name, ids, 1)
            advice = f" Did you mean {ids[near[0]]!r}?" if near else " Use an id from grades.csv."
            where = "on the roster" if roster else "in the download, and there is no --roster"
            raise UsageError(f"{policy.path}: no student {name!r} is {where}.{advice}")
    told = _told(entries, policy)
    matches = match([each.claim for each in entries], roster, told) if roster else {}
    strays = []
    for entry in entries:
        name = entry.claim.id
        found = matches.get(name)
        if found and not found.student:
            strays.append(Stray(entry.item.name, found.remark))
            continue
        place = places[found.student.id if found and found.student else told.get(name, name)]
        place.entries.append(entry)
        place.student = _merged(place.student, replace(entry.claim, lms_id="", submitted=None))
        if found and found.remark and found.remark not in place.notes:
            place.notes.append(found.remark)
    for name, terms in policy.students.items():
        if terms.entry and not places[name].entries:
            places[name].notes.append(
                f"The policy's entry, {terms.entry}, is no student's folder or archive."
            )
    moved = set() if roster else {name for name in told if told[name] != name}
    return [places[name] for name in sorted(places) if name not in moved], strays


def _told(entries: Sequence[Entry], policy: Policy) -> dict[str, str]:
    """The policy's `entry` is a name in the download, with or without its extension."""
    claims = {name: e.claim.id for e in entries for name in (e.claim.id, e.item.name)}
    told: dict[str, str] = {}
    for student, terms in policy.students.items():
        if terms.entry in claims and told.setdefault(claims[terms.entry], student) != student:
            raise UsageError(f"{policy.path}: two students have the entry {terms.entry!r}.")
    return told
