"""GitHub Classroom names each clone ASSIGNMENT-LOGIN, or ASSIGNMENT-TEAM."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.people.names import squeezed
from autograder.classroom.records import Student
from autograder.classroom.sheets.titles import has_number
from autograder.model.lab import Lab


def without_the_assignment(
    entries: Sequence[Entry], people: Sequence[Student], lab: Lab
) -> list[Student]:
    """Each entry's claim."""
    logins = {squeezed(each) for one in people for each in (one.github, one.group)} - {""}
    ids = logins | {squeezed(each) for one in people for each in (one.id, *one.other_ids)}
    clones = {e for e in entries if e.kind is Kind.PLAIN and squeezed(e.claim.id) not in ids}
    prefix = _assignment([each.claim.id for each in clones], logins, ids, lab)
    return [
        replace(e.claim, id=e.claim.id.removeprefix(prefix)) if e in clones else e.claim
        for e in entries
    ]


def _assignment(names: Sequence[str], logins: set[str], ids: set[str], lab: Lab) -> str:
    votes: Counter[str] = Counter()
    for name in names:
        for at in (i + 1 for i, char in enumerate(name) if char in "-_"):
            rest = squeezed(name[at:])
            # From `lab05-wei-li` alone, nobody can tell whether the login is `wei-li` or `li`.
            is_plain = rest in logins and name[at - 2].isdigit()
            votes[name[:at]] += 2 if is_plain else rest in ids
    likely = sorted((e for e in votes if votes[e] > 1), key=lambda e: (-votes[e], len(e), e))
    ours = (each for each in likely if has_number(each, lab))
    usual = (e for e in likely if 2 * sum(name.startswith(e) for name in names) > len(names))
    return next(ours, "") or next(usual, "")


def second_clones(claim: Student, people: Sequence[Student]) -> tuple[Student, ...]:
    """Classroom puts `-1` after the name of a repository that it has had to make again."""
    login = re.sub(r"-\d$", "", claim.id).casefold()
    return tuple(each for each in people if each.github.casefold() == login)
