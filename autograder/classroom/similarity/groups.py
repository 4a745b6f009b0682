"""Gathers pairs into groups, so that many copies of one source are one entry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from autograder.classroom.records import Student
from autograder.classroom.similarity.likeness import Likeness
from autograder.classroom.similarity.overlap import Table
from autograder.classroom.similarity.works import Work


@dataclass(frozen=True)
class Link:
    first: Work
    second: Work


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
    groups = list(_joined(works, likeness.alike))
    # Identical submissions have an entry of their own, even inside a larger group.
    shown = {work for group in groups if group.is_identical for work in group.works}
    groups += [Group((each,)) for each in works if len(each.teams) > 1 and each not in shown]
    usual = _joined(works, likeness.usual)
    return groups + [Group(each.works, each.links, is_usual=True) for each in usual]


def _joined(works: Sequence[Work], shares: Table) -> Iterator[Group]:
    graph = csr_array(np.triu(shares))
    graph.data = 2 - graph.data  # A distance of 0 would be no link.
    forest = minimum_spanning_tree(graph).tocoo()
    _, group_of = connected_components(forest, directed=False)
    links: dict[int, list[Link]] = {}
    for _, *ends in sorted(zip(forest.data, *forest.coords, strict=True)):
        links.setdefault(group_of[ends[0]], []).append(Link(works[min(ends)], works[max(ends)]))
    for group, its in links.items():
        yield Group(tuple(compress(works, group_of == group)), tuple(its))
