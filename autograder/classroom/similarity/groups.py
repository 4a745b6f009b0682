"""Gathers pairs into groups, so that many copies of one source are one entry."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from autograder.classroom.records import Student
from autograder.classroom.similarity.likeness import Likeness, Link
from autograder.classroom.similarity.works import Work


@dataclass(frozen=True)
class Group:
    works: tuple[Work, ...]
    links: tuple[Link, ...] = ()  # the closest pairs that hold it together, closest first
    is_usual: bool = False

    @property
    def students(self) -> list[Student]:
        return sorted((e for work in self.works for e in work.students), key=lambda e: e.id)

    @property
    def has_reference(self) -> bool:
        return any(each.is_reference for each in self.works)

    @property
    def is_identical(self) -> bool:
        theirs = [each for each in self.works if not each.is_reference]
        return len(theirs) == 1 and len(theirs[0].teams) > 1


def groups_of(works: Sequence[Work], likeness: Likeness) -> list[Group]:
    groups = list(_joined(likeness.links()))
    # Identical submissions have an entry of their own, even inside a larger group.
    shown = {work for group in groups if group.is_identical for work in group.works}
    groups += [Group((each,)) for each in works if len(each.teams) > 1 and each not in shown]
    return groups + [Group(e.works, e.links, is_usual=True) for e in _joined(likeness.usual)]


def _joined(links: Iterable[Link]) -> Iterator[Group]:
    """Kruskal's algorithm."""
    members: dict[Work, list[Work]] = {}
    kept: list[Link] = []
    for link in sorted(links, key=lambda each: -each.share):
        ends = (members.setdefault(each, [each]) for each in (link.first, link.second))
        smaller, larger = sorted(ends, key=len)
        if smaller is not larger:
            larger += smaller
            members |= dict.fromkeys(smaller, larger)
            kept.append(link)
    by_group: dict[Work, list[Link]] = {}
    for link in kept:
        by_group.setdefault(members[link.first][0], []).append(link)
    return (Group(tuple(members[work]), tuple(its)) for work, its in by_group.items())
