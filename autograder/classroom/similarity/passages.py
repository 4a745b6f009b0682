"""Finds the passages that two works share, in any order, and where they are in the files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from autograder.classroom.similarity.fingerprints import RUN, Fingerprinter
from autograder.classroom.similarity.tokens import spans
from autograder.classroom.similarity.works import Work

_MAX_TRIED = 8  # places at which one run is in the other work
_SHORTEST = 4  # runs in a passage. Shorter ones match by chance all over a file.


@dataclass(frozen=True)
class Stretch:
    """Some text that is all of one kind."""

    text: str
    is_own: bool = True  # not the starter's
    passage: int = 0  # its number, if both works have it
    is_common: bool = False  # Many in the class have that passage.


class Side:
    """A work's tokens, with its files end to end."""

    def __init__(self, work: Work, fingerprinter: Fingerprinter) -> None:
        self.work = work
        self.runs: list[int | None] = []
        self._places: dict[str, tuple[int, list[tuple[int, int]]]] = {}
        for name, text in work.texts.items():
            places = spans(text)
            self._places[name] = (len(self.runs), places)
            self.runs += fingerprinter.in_order(text)[: len(places)]
        self._is_own = bytearray(len(self.runs))
        for at, run in enumerate(self.runs):
            if run is not None:
                self._is_own[at : at + RUN] = b"\1" * RUN
        self._passages = [(0, False)] * len(self.runs)

    def mark(self, start: int, runs: int, number: int, *, is_common: bool) -> None:
        self._passages[start : start + runs + RUN - 1] = [(number, is_common)] * (runs + RUN - 1)

    def percent(self, *names: str) -> int:
        """Of the tokens of its own, in those files or in all of them."""
        places = [self._places[name] for name in names or self._places]
        every = [at for start, its in places for at in range(start, start + len(its))]
        own = [at for at in every if self._is_own[at]]
        return 100 * sum(self._passages[at][0] > 0 for at in own) // max(len(own), 1)

    def stretches(self, name: str) -> Iterator[Stretch]:
        """All of that file's text."""
        text, (offset, places) = self.work.texts[name], self._places[name]
        done, was_own = 0, False
        for (is_own, passage), alike in groupby(
            enumerate(places, offset), lambda e: (bool(self._is_own[e[0]]), self._passages[e[0]])
        ):
            its = [place for _, place in alike]
            yield Stretch(text[done : its[0][0]], is_own or was_own)
            yield Stretch(text[its[0][0] : its[-1][1]], is_own, *passage)
            done, was_own = its[-1][1], is_own
        yield Stretch(text[done:], was_own)


def match(left: Side, right: Side, weight: Callable[[Collection[int]], float]) -> None:
    """Marks both. The passages are numbered in the order of the left side."""
    for number, (ours, theirs, length) in enumerate(_tiles(left.runs, right.runs), 1):
        runs = [each for each in left.runs[ours : ours + length] if each is not None]
        is_common = weight(runs) < length / 2
        left.mark(ours, length, number, is_common=is_common)
        right.mark(theirs, length, number, is_common=is_common)


def _tiles(
    left: Sequence[int | None], right: Sequence[int | None]
) -> Iterator[tuple[int, int, int]]:
    """Where each starts on either side, and its length. No run is in two of them."""
    unused = list(right)
    places: dict[int | None, list[int]] = defaultdict(list)
    for at, run in enumerate(right):
        if run is not None and len(places[run]) < _MAX_TRIED:
            places[run].append(at)

    def length(ours: int, theirs: int) -> int:
        most, count = min(len(left) - ours, len(right) - theirs), 0
        while count < most and None is not left[ours + count] == unused[theirs + count]:
            count += 1
        return count

    at = 0
    while at < len(left):
        tried = ((length(at, each), each) for each in places.get(left[at], ()))
        longest, start = max(tried, key=lambda each: each[0], default=(0, 0))
        if longest >= _SHORTEST:
            yield at, start, longest
            unused[start : start + longest] = [None] * longest
            at += longest
        else:
            at += 1
