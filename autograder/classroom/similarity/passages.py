"""Finds the passages that two works share, in any order, and where they are in the files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress, groupby
from typing import NamedTuple

from autograder.classroom.similarity.fingerprints import RUN, Fingerprinter
from autograder.classroom.similarity.tokens import spans
from autograder.classroom.similarity.works import Work

type Runs = Sequence[str | None]

_MAX_REPEATS = 12  # A run that one work has more often is passed over, which bounds the time.
_SHORTEST = 4  # runs in a passage. Shorter ones match by chance all over a file.


class Passage(NamedTuple):
    number: int
    is_common: bool  # Many in the class have it.


class Side:
    """A work's tokens, with its files end to end."""

    def __init__(self, work: Work, fingerprinter: Fingerprinter) -> None:
        self.work = work
        self.runs: list[str | None] = []
        self._files: dict[str, slice] = {}
        for name, text in work.texts.items():
            start = len(self.runs)
            self.runs += fingerprinter.in_order(text)
            self._files[name] = slice(start, len(self.runs))
        self._is_own = bytearray(len(self.runs))  # and not the starter's
        for at, run in enumerate(self.runs):
            if run is not None:
                self._is_own[at : at + RUN] = b"\1" * RUN
        self._passages: list[Passage | None] = [None] * len(self.runs)

    def mark(self, start: int, runs: int, passage: Passage) -> None:
        self._passages[start : start + runs + RUN - 1] = [passage] * (runs + RUN - 1)

    def has_own_code(self, name: str) -> bool:
        return name in self._files and any(self._is_own[self._files[name]])

    def percent(self, name: str = "") -> int:
        """How much of its own code is marked, in that file or in all of them."""
        part = self._files[name] if name else slice(None)
        own = list(compress(self._passages[part], self._is_own[part]))
        return 100 * (len(own) - own.count(None)) // max(len(own), 1)

    def stretches(self, name: str) -> Iterator[tuple[str, Passage | None]]:
        """All of that file's text, in pieces."""
        text, done, at = self.work.texts[name], 0, 0
        places = spans(text)
        for passage, its in groupby(self._passages[self._files[name]]):
            first, at = at, at + len(list(its))
            if passage:
                start, end = places[first][0], places[at - 1][1]
                yield text[done:start], None
                yield text[start:end], passage
                done = end
        yield text[done:], None


def match(left: Side, right: Side, weight: Callable[[Collection[str]], float]) -> None:
    """Marks both. The passages are numbered in the order of the left side."""
    for number, (ours, theirs, length) in enumerate(sorted(_tiles(left.runs, right.runs)), 1):
        runs = [each for each in left.runs[ours : ours + length] if each is not None]
        passage = Passage(number, is_common=weight(runs) < length / 2)
        left.mark(ours, length, passage)
        right.mark(theirs, length, passage)


def _tiles(left: Runs, right: Runs) -> Iterator[tuple[int, int, int]]:
    """Where each starts on either side, and its length. The longest are taken first, and no run
    is in two. (difflib finds only matches that are in the same order on both sides.)"""
    ours, theirs = _places(left), _places(right)
    pairs = {(a, b) for run in ours.keys() & theirs.keys() for a in ours[run] for b in theirs[run]}
    matches = []
    for a, b in pairs:
        if (a - 1, b - 1) not in pairs:
            length = 1
            while (a + length, b + length) in pairs:
                length += 1
            matches.append((length, a, b))
    is_taken_left, is_taken_right = bytearray(len(left)), bytearray(len(right))
    for length, a, b in sorted(matches, key=lambda each: (-each[0], each)):
        at = 0
        clashes = [is_taken_left[a + each] or is_taken_right[b + each] for each in range(length)]
        for is_taken, its in groupby(clashes):
            size = len(list(its))
            if not is_taken and size >= _SHORTEST:
                is_taken_left[a + at : a + at + size] = b"\1" * size
                is_taken_right[b + at : b + at + size] = b"\1" * size
                yield a + at, b + at, size
            at += size


def _places(runs: Runs) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at, run in enumerate(runs):
        if run is not None:
            places[run].append(at)
    return {run: its for run, its in places.items() if len(its) <= _MAX_REPEATS}
