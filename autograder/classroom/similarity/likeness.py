"""Decides which works are unusually alike. docs/similarity.md gives the rules, and how they do."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from math import log

from autograder.classroom.similarity.fingerprints import Fingerprinter
from autograder.classroom.similarity.neighbours import Neighbours
from autograder.classroom.similarity.works import Work

_MARGIN = 60  # fingerprints beyond half, so that a short answer must match more closely
_WEIGHED_MARGIN = 25  # the same, once common code counts for less
_NEARLY_ALL = 0.9  # Two that share this much of each are listed, however common each part is.
_MAX_LINKS = 3
_MAX_RING = 12  # More than this, if they are also most of the class, have the usual answer.


@dataclass(frozen=True)
class Link:
    first: Work
    second: Work
    share: float  # of the shorter one's fingerprints


@dataclass(frozen=True, eq=False)
class _Prints:
    work: Work
    whole: tuple[int, ...]
    files: tuple[tuple[int, ...], ...]


class Likeness:
    """The reference solution must be the first of the works."""

    def __init__(self, works: Sequence[Work], fingerprinter: Fingerprinter) -> None:
        self._all = [_prints(each, fingerprinter) for each in works]
        self.usual: list[Link] = []  # those that hold together the answer of most of the class
        self._having_the_usual: set[_Prints] = set()
        # Copies of one source count once, or a ring would make its own code look common.
        counted: list[_Prints] = []
        for first, others in self._families().items():
            counted.append(first)
            if len(others) >= _MAX_RING and 2 * len(others) >= len(works) - 1:
                counted += others
                self._having_the_usual = {first, *others}
                self.usual = [_link(first, each) for each in others]
        counts = Counter(chain.from_iterable(each.whole for each in counted))
        by_count = cache(lambda count: 1 - log(count - 1, len(counted)) if count > 2 else 1)
        self._weights = {each: by_count(count) for each, count in counts.items() if count > 2}

    def weight(self, fingerprints: Collection[int]) -> float:
        """Each is worth 1 if only two works have it, and nearly 0 if all do."""
        common = [*filter(None, map(self._weights.get, fingerprints))]
        return len(fingerprints) - len(common) + sum(common)

    def links(self) -> Iterator[Link]:
        """A work's closest few, which are enough to join its group."""
        earlier: Neighbours[_Prints] = Neighbours()
        for one in self._all[1:]:
            ours = set(one.whole)
            others = (self._all[0], *earlier.of(one.whole))
            alike = (e for e in others if self._are_alike(one, e, ours.intersection(e.whole)))
            yield from (_link(each, one) for each in islice(alike, _MAX_LINKS))
            earlier.add(one, one.whole)

    def _are_alike(self, one: _Prints, other: _Prints, shared: set[int]) -> bool:
        if len(shared) < 2 * _MARGIN or one.work.is_by_the_team_of(other.work):
            return False
        is_whole = len(shared) >= _NEARLY_ALL * max(len(one.whole), len(other.whole))
        if is_whole and not self._having_the_usual >= {one, other}:
            return True
        for part in (one.whole, other.whole, *one.files, *other.files):
            its = shared.intersection(part)
            if _is_most(len(its), len(part), _MARGIN) and _is_most(
                self.weight(its), self.weight(part), _WEIGHED_MARGIN
            ):
                return True
        return False

    def _families(self) -> dict[_Prints, list[_Prints]]:
        """Each work that is like none before it, with the later ones that are like it."""
        families: dict[_Prints, list[_Prints]] = {}
        firsts: Neighbours[_Prints] = Neighbours()
        for one in self._all:
            ours = set(one.whole)
            alike = (
                e
                for e in firsts.of(one.whole)
                if _is_most(len(ours.intersection(e.whole)), len(e.whole), _MARGIN)
            )
            if first := next(alike, None):
                families[first].append(one)
            else:
                families[one] = []
                firsts.add(one, one.whole)
        return families


def _prints(work: Work, fingerprinter: Fingerprinter) -> _Prints:
    files = tuple(tuple(fingerprinter.of(text)) for text in work.texts.values())
    return _Prints(work, tuple(set(chain.from_iterable(files))), files)


def _is_most(shared: float, whole: float, margin: int) -> bool:
    return shared >= whole / 2 + margin


def _link(first: _Prints, second: _Prints) -> Link:
    shared = set(first.whole).intersection(second.whole)
    return Link(first.work, second.work, len(shared) / min(len(first.whole), len(second.whole)))
