"""Decides whose each entry of a download is: one student's, a group's, or not settled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from autograder.classroom.holds import Cause
from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.people import names
from autograder.classroom.people.clones import second_clones, without_the_assignment
from autograder.classroom.people.matching import Match, match
from autograder.classroom.records import Student
from autograder.model.lab import Lab

_NEARLY = 0.8  # One wrong letter in five.


@dataclass(frozen=True)
class Ownership:
    owners: tuple[Student, ...] = ()
    remark: str = ""  # why it is nobody's; or how it was matched, if not exactly
    suspects: tuple[Student, ...] = ()  # It may be theirs, whatever else they handed in.
    idle_suspects: tuple[Student, ...] = ()  # It may be theirs, if they handed in nothing else.
    cause: Cause = Cause.UNCERTAIN_OWNER
    is_a_teammates: bool = False  # The entry's claim is not about these people.


def ownerships(
    entries: Sequence[Entry],
    people: Sequence[Student],
    told: Mapping[Entry, Sequence[Student]],
    lab: Lab,
) -> dict[Entry, Ownership]:
    """`told` has the policy's answers."""
    claims = dict(zip(entries, without_the_assignment(entries, people, lab), strict=True))
    groups = {entry: _members(entry, claim, people) for entry, claim in claims.items()}
    rivals = [Student(each.id) for owners in told.values() for each in owners]
    rivals += [claims[each] for each in entries if each not in told and not groups[each]]
    matches = match(list(claims.values()), people) | match(rivals, people)
    submitters = Counter(each.item for each in entries)
    found = {}
    for entry, claim in claims.items():
        if members := groups[entry]:
            found[entry] = _of_a_group(entry, claim, members, people)
        elif person := matches[claim].student:
            found[entry] = _of_one(entry, claim, person, people) or Ownership(
                (person,), matches[claim].remark
            )
        else:
            found[entry] = _of_nobody(entry, claim, matches[claim], people)
        if entry in told:  # The policy adds to a group, and otherwise overrules.
            is_a_groups = members or submitters[entry.item] > 1
            is_a_groups = is_a_groups or found[entry].cause is Cause.UNKNOWN_GROUP
            found[entry] = Ownership((*told[entry], *(found[entry].owners if is_a_groups else ())))
    return found


def _members(entry: Entry, claim: Student, people: Sequence[Student]) -> list[Student]:
    """Of the group that it is named for. An LMS may drop the name's punctuation."""
    name = "" if entry.kind is Kind.GRADESCOPE else claim.name or claim.id
    for form in (str.casefold, names.squeezed):
        if (key := form(name)) and (found := [e for e in people if form(e.group) == key]):
            return found
    return []


def _of_a_group(
    entry: Entry, claim: Student, members: list[Student], people: Sequence[Student]
) -> Ownership:
    """Moodle's number is then the group's, and Canvas's is one member's."""
    others = [each for each in people if each not in members]
    senders = [e for e in members if entry.kind is Kind.CANVAS and e.lms_id == claim.lms_id]
    if senders:
        members = [each for each in members if each.group.casefold() == senders[0].group.casefold()]
    sections = Counter(each.section for each in members)
    if len({e.group.casefold() for e in members}) > 1 or (
        len(sections) > 1 and min(sections.values()) > 1
    ):
        return Ownership(remark="Several groups have that name.", suspects=tuple(members))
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


def _of_one(
    entry: Entry, claim: Student, person: Student, people: Sequence[Student]
) -> Ownership | None:
    """Nothing, unless it has the person's number in the LMS and what may be a group's name."""
    if not claim.lms_id or claim.lms_id != person.lms_id:
        return None
    suspects, is_named = tuple(people), names.is_named_in(claim.name, person)
    if entry.kind is Kind.MOODLE and not (is_named and names.words(claim.name)):
        remark = (
            f"It has the number of {person.id}, but another name. If it is a group's, give the "
            "groups with --groups. If not, is the worksheet this assignment's?"
        )
        return Ownership(remark=remark, idle_suspects=suspects, cause=Cause.UNKNOWN_GROUP)
    if entry.kind is not Kind.CANVAS:
        return None
    if is_named or names.has_the_surname(claim.name, person):
        rest = names.less(claim.name, person)
        suspects = tuple(each for each in people if names.has_a_word(rest, each))
    if not suspects:
        return None
    if person.is_in_team:
        return Ownership((person,), cause=Cause.UNKNOWN_GROUP)
    remark = "It looks like a group's. Give the groups with --groups."
    return Ownership((person,), remark, idle_suspects=suspects, cause=Cause.UNKNOWN_GROUP)


def _of_nobody(entry: Entry, claim: Student, found: Match, people: Sequence[Student]) -> Ownership:
    everyone = tuple(people)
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
    # It may be anyone's whom the files have not tied to an account.
    unlinked: list[Student] = []
    if claim.lms_id:
        unlinked = [each for each in people if not each.lms_id]
    elif claim.id != entry.claim.id and any(each.github for each in people):
        unlinked = [each for each in people if not each.github]
    return Ownership(
        (), found.remark, second_clones(claim, people), (*_near(claim, people), *unlinked)
    )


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
        is_close &= not claim.name or names.resembles(claim.name, person)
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
