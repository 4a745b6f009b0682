"""Puts the download, the roster, the gradebook and the policy's names together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from autograder.classroom.holds import Cause, Hold, student_line
from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.people.matching import match
from autograder.classroom.people.ownership import Ownership, ownerships
from autograder.classroom.people.teams import with_teammates
from autograder.classroom.records import Stray, Student, Timing
from autograder.classroom.rules.policy import Policy
from autograder.errors import UsageError
from autograder.model.lab import Lab

_MAX_OFFERED = 3  # entries, to a student who may own any of many


@dataclass
class Place:
    """A student, and what in the download is theirs."""

    student: Student
    entries: list[Entry] = field(default_factory=list)
    is_shared: bool = False  # An entry may have another student's name on it.
    remarks: list[str] = field(default_factory=list)
    doubts: dict[str, Hold] = field(default_factory=dict)  # by the name of what may be theirs
    idle_doubts: dict[str, Hold] = field(default_factory=dict)  # if nothing else is theirs


def joined(roster: Sequence[Student], more: Sequence[Student]) -> tuple[list[Student], list[str]]:
    """The roster, with what another file adds about each student; and how some were matched."""
    rows = defaultdict(list)
    matches = match(more, roster)
    for row in dict.fromkeys(more):
        if student := matches[row].student:
            rows[student.id].append(row)
    people = [merged(e, rows[e.id][0]) if len(rows[e.id]) == 1 else e for e in roster]
    return people, [each.remark for each in matches.values() if each.student and each.remark]


def merged(student: Student, other: Student) -> Student:
    team = other if (other.is_in_team and not student.is_in_team) or not student.group else student
    return replace(
        student,
        name=student.name or other.name,
        email=student.email or other.email,
        lms_id=student.lms_id or other.lms_id,
        other_names=tuple(filter(None, (*student.other_names, other.name, *other.other_names))),
        github=student.github or other.github,
        group=team.group,
        is_in_team=team.is_in_team,
        section=team.section,
        timing=student.timing.beside(other.timing),
    )


def with_times(people: Sequence[Student], rows: Sequence[Student]) -> list[Student]:
    """A student may have several rows, of which the last in time counts."""
    matches = match(rows, people)
    found = defaultdict(list)
    for row in rows:
        if student := matches[row].student:
            found[student.id].append(row.timing)
    return [
        replace(e, timing=e.timing.beside(_last(found[e.id]))) if found[e.id] else e for e in people
    ]


def _last(timings: Sequence[Timing]) -> Timing:
    return max(
        timings, key=lambda e: (bool(e.unread), e.submitted.timestamp() if e.submitted else 0)
    )


def everyone_in(
    entries: Sequence[Entry], known: Sequence[Student], policy: Policy
) -> list[Student]:
    """With no roster, the class is whoever is in the download, or `known` from an earlier one."""
    people = {
        each.id: replace(each, timing=Timing()) for each in (*known, *(e.claim for e in entries))
    }
    for each in [each for each in people.values() if each.email not in {"", each.id}]:
        people.pop(each.email, None)  # They have since typed their student id into Gradescope.
    told = {terms.entry for name, terms in policy.students.items() if name in people}
    for entry in entries:
        owner = policy.terms(entry.claim.id).entry
        if told & {entry.claim.id, entry.item.name} - {owner}:
            people.pop(entry.claim.id, None)
    return list(people.values())


def check_names(people: Sequence[Student], policy: Policy, path: Path, where: str) -> None:
    for name in policy.named - {each.id for each in people}:
        ids = {n: e.id for e in people for n in (e.name, e.lms_id, *e.other_ids, e.id) if n}
        near = get_close_matches(name, ids, 1)
        advice = f" Did you mean {ids[near[0]]!r}?" if near else " Use an id from grades.csv."
        raise UsageError(f"{path}: no student {name!r} is {where}.{advice}")


def enrol(
    entries: Sequence[Entry],
    people: Sequence[Student],
    policy: Policy,
    lab: Lab,
    *,
    has_roster: bool,
) -> tuple[list[Place], list[Stray]]:
    people = [
        replace(each, group=group, is_in_team=True)
        if (group := policy.terms(each.id).group)
        else each
        for each in people
    ]
    places = {each.id: Place(each) for each in people}
    wanted = defaultdict(list)
    for each in people:
        wanted[policy.terms(each.id).entry].append(each)
    told = {
        entry: owners
        for entry in entries
        if (owners := [each for name in _names(entry) for each in wanted[name]])
    }
    if has_roster:
        whose = ownerships(entries, people, told, lab)
    else:
        whose = {e: Ownership(tuple(told.get(e) or [places[e.claim.id].student])) for e in entries}
    strays = {}
    for entry, found in with_teammates(whose, people):
        _hand_out(entry, found, places, policy)
        if not whose[entry].owners:
            strays[entry.item.name, found.remark] = Stray(entry.item.name, found.remark)
    holders = Counter(each.item for place in places.values() for each in place.entries)
    for place in places.values():
        place.is_shared |= any(holders[each.item] > 1 for each in place.entries)
        entry_name = policy.terms(place.student.id).entry
        if entry_name and not any(entry_name in _names(each) for each in entries):
            reason = f"The policy's entry, {entry_name}, is no folder or archive in the download."
            line = student_line(place.student.id, "entry", "ITS NAME", "as the download has it")
            place.idle_doubts[entry_name] = Hold(Cause.UNCERTAIN_OWNER, reason, (line,))
    return [places[name] for name in sorted(places)], list(strays.values())


def _names(entry: Entry) -> tuple[str, str]:
    """The policy's `entry` is a name in the download, with or without its extension."""
    return entry.claim.id, entry.item.name


def _hand_out(entry: Entry, found: Ownership, places: dict[str, Place], policy: Policy) -> None:
    name = entry.item.name
    for place in (places[each.id] for each in found.owners):
        if all(each.item != entry.item for each in place.entries):
            place.entries.append(entry)
        place.is_shared |= bool(policy.terms(place.student.id).entry)
        if entry.kind is Kind.GRADESCOPE and len(found.owners) == 1 and not found.is_a_teammates:
            place.student = merged(place.student, replace(entry.claim, timing=Timing()))
        if found.remark and not found.idle_suspects and found.remark not in place.remarks:
            place.remarks.append(found.remark)
    for each in (*found.suspects, *found.idle_suspects):
        place = places[each.id]
        doubts = place.doubts if each in found.suspects else place.idle_doubts
        if name not in policy.terms(each.id).ignore:
            doubts[name] = _doubt(each.id, entry, found)


def _doubt(student: str, entry: Entry, found: Ownership) -> Hold:
    name = entry.item.name
    theirs = entry.claim.id if entry.kind is Kind.GRADESCOPE else name
    line = student_line(student, "entry", theirs, "if it is theirs")
    if found.cause is Cause.UNKNOWN_GROUP and found.owners:
        line = student_line(student, "group", entry.claim.name, "if they are in that group")
    sender = f", from {entry.claim.label}," * (entry.kind is Kind.GRADESCOPE)
    return Hold(found.cause, f"{name}{sender} may be theirs. {found.remark}", (line,))


def as_one(student: str, doubts: dict[str, Hold], ignored: Sequence[str]) -> Hold:
    """A student may be in doubt over every entry of a download."""
    first, *rest = holds = list(doubts.values())
    lines = dict.fromkeys(line for each in holds[:_MAX_OFFERED] for line in each.lines)
    more = f" So may {len(rest)} more." * bool(rest)
    if len(holds) <= _MAX_OFFERED:
        lines[student_line(student, "ignore", [*ignored, *doubts], "if not")] = None
    return Hold(first.cause, first.reason + more, tuple(lines))
