"""What there is to compare: each different set of files, and who handed it in."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.people.teams import MAX_TEAM
from autograder.classroom.records import Files, Student, Submission
from autograder.classroom.similarity.tokens import decoded
from autograder.model.digests import digest

MAX_BYTES = 128 << 10  # of one submission; the longest lab's solution has about a third of this


@dataclass(frozen=True, eq=False)
class Work:
    files: Files  # by name; only those that differ from the starter's
    students: tuple[Student, ...] = ()  # The reference solution has none.
    teams: frozenset[Hashable] = frozenset()  # A student who works alone is a team of one.

    @property
    def is_reference(self) -> bool:
        return not self.students

    @cached_property
    def texts(self) -> dict[str, str]:
        """What is compared. Small files come first, so that a huge one does not hide them."""
        room, kept = MAX_BYTES, {}
        for name in sorted(self.files, key=lambda name: (len(self.files[name]), name)):
            if room > 0:
                kept[name] = decoded(self.files[name][:room])
            room -= len(self.files[name])
        return dict(sorted(kept.items()))

    @property
    def is_cut(self) -> bool:
        return sum(map(len, self.files.values())) > MAX_BYTES


def works_of(snapshot: Snapshot, submissions: Sequence[Submission]) -> list[Work]:
    """The reference solution comes first. A submission that is just the starter is left out."""
    starter = {path: decoded(content).split() for path, content in snapshot.starter.items()}

    def changed(files: Files) -> Files:
        return {
            PurePosixPath(path).name: content
            for path, content in sorted(of_lab(files, snapshot.lab).items())
            if decoded(content).split() != starter.get(path, [])
        }

    contents: dict[str, Files] = {}
    owners: dict[str, dict[Student, Hashable]] = defaultdict(dict)
    teams = dict(_teams([each.student for each in submissions]))
    # One upload that counts for several students makes them a team too.
    senders = {e.upload.names: teams[e.student.id] for e in submissions if e.student.id in teams}
    for each in sorted(submissions, key=lambda each: each.student.id):
        theirs = {
            path: content
            for path, content in each.upload.files.items()
            if PurePosixPath(path).name not in each.upload.absent
        }
        if files := changed(theirs):
            contents[key := digest(files)] = files
            origin = each.upload.names or (each.student.id,)
            owners[key][each.student] = teams.get(each.student.id) or senders.get(origin, origin)
    return [
        Work(changed(snapshot.reference)),
        *(Work(contents[key], tuple(who), frozenset(who.values())) for key, who in owners.items()),
    ]


def _teams(students: Sequence[Student]) -> Iterator[tuple[str, Hashable]]:
    """By the rules for sharing an upload: a very large group is no team, and each section may
    have its own of one name."""
    groups = defaultdict(list)
    for student in students:
        if student.is_in_team:
            groups[student.group.casefold()].append(student)
    for name, members in groups.items():
        sections = Counter(each.section for each in members)
        is_by_section = min(sections.values()) > 1
        for each in members:
            if (sections[each.section] if is_by_section else len(members)) <= MAX_TEAM:
                yield each.id, f"{name}\n{each.section if is_by_section else ''}"
