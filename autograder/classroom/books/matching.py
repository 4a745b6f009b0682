"""Decides who on a roster a download's entry is. It would rather say nobody than guess."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from autograder.classroom.records import Student


@dataclass(frozen=True)
class Match:
    student: Student | None
    remark: str = ""  # why it is nobody; or how it was matched, if not exactly


@dataclass(frozen=True)
class _Rule:
    of_claim: Callable[[Student], Iterable[str]]
    of_person: Callable[[Student], Iterable[str]]
    loosely: str = ""


def _ids(student: Student) -> list[str]:
    return [student.id, *student.other_ids]


def _own_ids(student: Student) -> list[str]:
    return [each for each in _ids(student) if each != student.lms_id]


def _unpadded(student: Student) -> list[str]:
    return [each.lstrip("0") for each in _ids(student) if each.isdigit()]


@cache
def _spellings(name: str) -> frozenset[str]:
    """`Doe, Jané` and `jane_doe` both give `janedoe` and `doejane`, which is Canvas's form."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = "".join(c if c.isalnum() else " " for c in letters).casefold().split()
    return frozenset("".join(words[i:] + words[:i]) for i in range(len(words)))


_BY_NAME = _Rule(lambda s: _spellings(s.name or s.id), lambda s: _spellings(s.name), "by name")
_RULES = (
    _Rule(lambda s: [s.lms_id], lambda s: [s.lms_id]),
    _Rule(_own_ids, lambda s: [s.id]),
    _Rule(_own_ids, _ids),
    _Rule(lambda s: [s.email, *_ids(s)], lambda s: [s.email, *(e for e in _ids(s) if "@" in e)]),
    _Rule(_ids, _ids),
    _Rule(_ids, lambda s: [s.email.partition("@")[0]]),
    _Rule(lambda s: [s.email.partition("@")[0]], _ids, "by the email address"),
    _Rule(_unpadded, _unpadded, "by an id with other leading zeros"),
    _BY_NAME,
)


def match(
    claims: Sequence[Student], people: Sequence[Student], told: Mapping[str, str]
) -> dict[str, Match]:
    """By each claim's id. `told` has the policy's answers: a claim's id, and the student's."""
    indexes = {rule: _index(people, rule) for rule in _RULES}
    by_id = {person.id: person for person in people}
    found = {
        claim.id: Match(by_id[told[claim.id]]) if claim.id in told else _one(claim, indexes)
        for claim in claims
    }
    claimants = defaultdict(list)
    for name, each in found.items():
        if each.student:
            claimants[each.student.id].append(name)
    for name, each in found.items():
        if each.student and each.remark and len(rivals := claimants[each.student.id]) > 1:
            other = next(rival for rival in rivals if rival != name)
            found[name] = Match(None, f"It could be {each.student.id}, but so could {other}.")
    return found


def _index(people: Sequence[Student], rule: _Rule) -> dict[str, set[Student]]:
    index = defaultdict(set)
    for person in people:
        for key in filter(None, rule.of_person(person)):
            index[key.casefold()].add(person)
    return index


def _one(claim: Student, indexes: Mapping[_Rule, dict[str, set[Student]]]) -> Match:
    def candidates(rule: _Rule) -> set[Student]:
        keys = (key.casefold() for key in rule.of_claim(claim))
        return {person for key in keys for person in indexes[rule].get(key, ())}

    for rule in _RULES:
        found = candidates(rule)
        if claim.lms_id and rule is not _RULES[0]:
            # Canvas's and Moodle's own numbers can equal somebody else's student number.
            found = {person for person in found if not person.lms_id}
            if (namesakes := candidates(_BY_NAME)) and not set(_own_ids(claim)):
                found &= namesakes
        if len(found) > 1:
            ids = ", ".join(sorted(person.id for person in found))
            return Match(None, f"It could be any of {ids}.")
        if found:
            how = f"{claim.name or claim.id} was matched to the roster {rule.loosely}."
            return Match(found.pop(), how if rule.loosely else "")
    return Match(None, "Nobody on the roster has that id, email address or name.")
