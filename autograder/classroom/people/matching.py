"""Decides who on a roster a download's entry is. It would rather say nobody than guess."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from autograder.classroom.people.names import resembles, spellings
from autograder.classroom.records import Student


@dataclass(frozen=True)
class Match:
    student: Student | None
    remark: str = ""  # why it is nobody; or how it was matched, if not exactly
    candidates: tuple[Student, ...] = ()  # if it is nobody because it could be any of these


@dataclass(frozen=True)
class _Rule:
    of_claim: Callable[[Student], Iterable[str]]
    of_person: Callable[[Student], Iterable[str]]
    loosely: str = ""


def _ids(student: Student) -> list[str]:
    return [student.id, *student.other_ids]


def _own_ids(student: Student) -> list[str]:
    return [each for each in _ids(student) if each != student.lms_id]


def _addresses(student: Student) -> list[str]:
    return [each.casefold() for each in (student.email, *_ids(student)) if "@" in each]


def _mailboxes(student: Student) -> list[str]:
    return [each.partition("@")[0] for each in _addresses(student)]


def _numbers(student: Student) -> list[str]:
    return [each.lstrip("0") for each in _own_ids(student) if each.isdigit()]


def _contradicts(claim: Student, person: Student) -> bool:
    """Both have an address, or both a student number, and those differ."""
    pairs = ((set(of(claim)), set(of(person))) for of in (_addresses, _numbers))
    return any(ours and theirs and not ours & theirs for ours, theirs in pairs)


def _unpadded(student: Student) -> list[str]:
    return [each.lstrip("0") for each in _ids(student) if each.isdigit()]


_BY_NAME = _Rule(lambda s: spellings(s.name or s.id), lambda s: spellings(s.name), "by name")
_BY_LMS = _Rule(lambda s: [s.lms_id], lambda s: [s.lms_id])
_RULES = (
    _BY_LMS,
    _Rule(_addresses, _addresses),
    # In a gradebook, one student's Canvas id may be another's student number.
    _Rule(_own_ids, lambda s: _ids(s) if s.id == s.lms_id else [s.id]),
    _Rule(_own_ids, _ids),
    _Rule(_ids, _ids),
    _Rule(_ids, _mailboxes),
    _Rule(_mailboxes, _ids, "by the email address"),
    _Rule(_unpadded, _unpadded, "by an id with other leading zeros"),
    _BY_NAME,
)


def match(claims: Sequence[Student], people: Sequence[Student]) -> dict[Student, Match]:
    indexes = {rule: _index(people, rule) for rule in _RULES}
    found = {claim: _one(claim, indexes) for claim in claims}
    claimants = defaultdict(set)
    for claim, each in found.items():
        if each.student:
            claimants[each.student.id].add(claim.id)
    for claim, each in found.items():
        if each.student and each.remark and (rivals := claimants[each.student.id] - {claim.id}):
            remark = f"It could be {each.student.id}, but so could {min(rivals)}."
            found[claim] = Match(None, remark, (each.student,))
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

    namesakes = candidates(_BY_NAME)
    for rule in _RULES:
        found = candidates(rule)
        if rule is _BY_NAME:
            found = {person for person in found if not _contradicts(claim, person)}
        if claim.lms_id and rule is not _BY_LMS:
            # Canvas's and Moodle's own numbers can equal somebody else's student number.
            found = {person for person in found if not person.lms_id}
            if not _own_ids(claim) and not claim.email:
                alike = namesakes or {person for person in found if resembles(claim.name, person)}
                found &= alike
        if len(found := found & namesakes or found) > 1:
            return _unsure("It could be any of {}.", found)
        if found and rule is not _BY_LMS and _is_anothers(claim, next(iter(found)), namesakes):
            return _unsure(
                "Its id and its name are those of different students: {}.", found | namesakes
            )
        if found:
            how = f"{claim.name or claim.id} was matched to the roster {rule.loosely}."
            return Match(found.pop(), how if rule.loosely else "")
    if namesakes:
        doubt = " Is the gradebook this assignment's?" * any(each.lms_id for each in namesakes)
        return _unsure(f"It has the name of {{}}, but another id or address.{doubt}", namesakes)
    return Match(None, "Nobody on the roster has that id, email address or name.")


def _is_anothers(claim: Student, person: Student, namesakes: set[Student]) -> bool:
    """Students type their own ids into Gradescope."""
    is_vouched = not set(_addresses(claim)).isdisjoint(_addresses(person))
    return bool(claim.name and namesakes) and not (is_vouched or resembles(claim.name, person))


def _unsure(form: str, people: set[Student]) -> Match:
    ordered = tuple(sorted(people, key=lambda each: each.id))
    return Match(None, form.format(", ".join(each.id for each in ordered)), ordered)
