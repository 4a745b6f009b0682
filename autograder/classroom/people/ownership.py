"""Decides whose each entry of a download is: one student's, a group's, or not settled."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from autograder.classroom.holds import Cause
from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.people import names
from autograder.classroom.people.matching import Match, match
from autograder.classroom.records import Student

_NEARLY = 0.8  # One wrong letter in five.


@dataclass(frozen=True)
class Ownership:
    owners: tuple[Student, ...] = ()
    remark: str = ""  # why it is nobody's; or how it was matched, if not exactly
    suspects: tuple[Student, ...] = ()  # It may be theirs, whatever else they handed in.
    idle_suspects: tuple[Student, ...] = ()  # It may be theirs, if they handed in nothing else.
    cause: Cause = Cause.UNCERTAIN_OWNER


def ownerships(
    entries: Sequence[Entry], people: Sequence[Student], told: Mapping[Entry, Sequence[Student]]
) -> dict[Entry, Ownership]:
    """`told` has the policy's answers."""
    groups = defaultdict(list)
    for person in people:
        groups[names.squeezed(person.group)].append(person)
    groups.pop("", None)
    claims = dict(zip(entries, _without_the_assignment(entries, people), strict=True))
    rivals = [Student(each.id) for owners in told.values() for each in owners]
    rivals += [
        claims[e] for e in entries if e not in told and _as_a_group(e, claims[e]) not in groups
    ]
    matches = match(list(claims.values()), people) | match(rivals, people)
    submitters = Counter(each.item for each in entries)
    found = {}
    for entry, claim in claims.items():
        if members := groups.get(_as_a_group(entry, claim)):
            found[entry] = _of_a_group(entry, claim, members, people)
        else:
            found[entry] = _of_one(entry, claim, matches[claim], people)
        if entry in told:  # The policy adds to a group, and otherwise overrules.
            is_a_groups = members or submitters[entry.item] > 1
            is_a_groups = is_a_groups or found[entry].cause is Cause.UNKNOWN_GROUP
            found[entry] = Ownership((*told[entry], *(found[entry].owners if is_a_groups else ())))
    return found


def _as_a_group(entry: Entry, claim: Student) -> str:
    return "" if entry.kind is Kind.GRADESCOPE else names.squeezed(claim.name or claim.id)


def _of_a_group(
    entry: Entry, claim: Student, members: list[Student], people: Sequence[Student]
) -> Ownership:
    """Moodle's number is then the group's, and Canvas's is one member's."""
    others = [each for each in people if each not in members]
    if entry.kind is Kind.CANVAS:
        sender = next((each for each in others if each.lms_id == claim.lms_id), None)
        if sender and sender.group:
            remark = f"It has the name of one group, and the id of {sender.id}, who is in another."
            return Ownership(remark=remark, suspects=(*members, sender))
        return Ownership((*members, *filter(None, [sender])))
    if entry.kind is Kind.PLAIN and (namesake := [e for e in others if e.id == claim.id]):
        if not any(each.is_in_team for each in members):
            return Ownership(tuple(namesake))
        remark = "It has the name of a group, and the id of a student who is not in it."
        return Ownership(remark=remark, suspects=(*members, *namesake))
    return Ownership(tuple(members))


def _of_one(entry: Entry, claim: Student, found: Match, people: Sequence[Student]) -> Ownership:
    person, everyone = found.student, tuple(people)
    if person and claim.lms_id == person.lms_id != "" and not names.is_named_in(claim.name, person):
        if entry.kind is Kind.CANVAS and not person.is_in_team:
            remark = "It looks like a group's. Give the groups with --groups."
            return Ownership((person,), remark, idle_suspects=everyone, cause=Cause.UNKNOWN_GROUP)
        if entry.kind is Kind.MOODLE:
            remark = (
                f"It has the number of {person.id}, but another name. If it is a group's, give the "
                "groups with --groups. If not, is the worksheet this assignment's?"
            )
            return Ownership(remark=remark, idle_suspects=everyone, cause=Cause.UNKNOWN_GROUP)
    if person:
        return Ownership((person,), found.remark)
    if found.candidates:
        return Ownership(remark=found.remark, suspects=found.candidates)
    if entry.kind is Kind.CANVAS_ANONYMOUS:
        remark = (
            "Canvas's anonymous grading hides whose it is, and takes no import. Post the grades to "
            "end the anonymity, and download again; or grade it by its code, with no roster or "
            "gradebook."
        )
        return Ownership(remark=remark, idle_suspects=everyone, cause=Cause.ANONYMOUS)
    if entry.kind in {Kind.CANVAS, Kind.MOODLE} and not any(each.lms_id for each in people):
        remark = (
            f"{found.remark} Give the LMS's own export as --gradebook. Groups, and blind marking, "
            "need it."
        )
        return Ownership(remark=remark, idle_suspects=everyone, cause=Cause.UNKNOWN_GROUP)
    return Ownership(remark=found.remark, idle_suspects=_near(claim, people))


def _near(claim: Student, people: Sequence[Student]) -> tuple[Student, ...]:
    """Those whose id, login or name is in the claim, or is a slip of the hand away from it."""
    ours = {*names.words(claim.id), *names.words(claim.name)}
    whole = list(filter(None, map(names.squeezed, (claim.id, claim.name, claim.email))))

    def is_near(person: Student) -> bool:
        ids = (person.id, *person.other_ids, person.email.partition("@")[0], person.email)
        keys = [] if claim.lms_id else list(filter(None, map(names.squeezed, ids)))
        keys += names.spellings(person.name)
        is_inside = any(key in ours or (len(key) > 4 and key in "".join(whole)) for key in keys)
        has_a_name = not claim.lms_id and any(
            len(w) > 2 for w in ours & {*names.words(person.name)}
        )
        is_close = any(
            get_close_matches(each, keys, 1, _NEARLY) or _is_a_slip(each, keys) for each in whole
        )
        return is_inside or has_a_name or is_close

    return tuple(filter(is_near, people))


def _is_a_slip(text: str, keys: Sequence[str]) -> bool:
    """One wrong character, or two that have changed places, in something short."""
    differences = (
        (sum(a != b for a, b in zip(text, key, strict=True)), sorted(text) == sorted(key))
        for key in keys
        if len(key) == len(text) > 2
    )
    return any(count == 1 or (count == 2 and is_swap) for count, is_swap in differences)


def _without_the_assignment(entries: Sequence[Entry], people: Sequence[Student]) -> list[Student]:
    """GitHub Classroom names each clone ASSIGNMENT-LOGIN, or ASSIGNMENT-TEAM."""
    logins = {names.squeezed(each) for one in people for each in (one.github, one.group)} - {""}
    ids = logins | {names.squeezed(each) for one in people for each in (one.id, *one.other_ids)}
    plain = [each.claim.id for each in entries if each.kind is Kind.PLAIN]
    votes: Counter[str] = Counter()
    for name in (each for each in plain if names.squeezed(each) not in ids):
        for at in (i + 1 for i, char in enumerate(name) if char in "-_"):
            rest = names.squeezed(name[at:])
            votes[name[:at]] += 2 if rest in logins else rest in ids
    prefix = max(votes, key=lambda each: (votes[each], -len(each)), default="")
    if votes[prefix] < 2 or 2 * sum(each.startswith(prefix) for each in plain) <= len(plain):
        prefix = ""
    return [
        replace(each.claim, id=each.claim.id.removeprefix(prefix))
        if each.kind is Kind.PLAIN and names.squeezed(each.claim.id) not in ids
        else each.claim
        for each in entries
    ]
