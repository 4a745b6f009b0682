"""One member of a team hands in for all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from autograder.classroom.holds import Cause
from autograder.classroom.intake.entries import Entry, Kind
from autograder.classroom.people.ownership import Ownership
from autograder.classroom.records import Student

MAX_TEAM = 8  # A larger one is more likely a tutorial group, or a word for "no team".
_COPIED = {Kind.MOODLE, Kind.GRADESCOPE}  # Each member has an entry of their own, or none at all.


def with_teammates(
    whose: Mapping[Entry, Ownership], people: Sequence[Student]
) -> Iterator[tuple[Entry, Ownership]]:
    """Each entry and its owners; then each again, with the teammates who share it or may."""
    yield from whose.items()
    teams, owned = defaultdict(list), defaultdict(list)
    for person in (each for each in people if each.is_in_team):
        teams[person.group.casefold()].append(person)
    for entry in whose:
        for person in whose[entry].owners:
            owned[person.id].append(entry)
    for members in teams.values():
        uncopied = [e for e in members if not any(one.kind in _COPIED for one in owned[e.id])]
        senders = {entry: person for person in members for entry in owned[person.id]}
        for entry, sender in senders.items():
            for person in (each for each in uncopied if entry not in owned[each.id]):
                if doubt := _doubt(whose[entry], sender, person, members):
                    found = Ownership(
                        remark=doubt, idle_suspects=(person,), cause=Cause.UNKNOWN_GROUP
                    )
                else:
                    found = Ownership((person,), is_a_teammates=True)
                yield entry, found


def _doubt(found: Ownership, sender: Student, person: Student, members: list[Student]) -> str:
    if found.cause is Cause.UNKNOWN_GROUP:
        return f"It is not named for {person.group}. Are the groups this assignment's?"
    if len(members) > MAX_TEAM:
        return f"{sender.id} handed it in, but {person.group} has {len(members)} members."
    sections = Counter(each.section for each in members)
    if sender.section != person.section and min(sections.values()) > 1:
        return f"{sender.id} handed it in, but each section may have a team {person.group}."
    return ""
