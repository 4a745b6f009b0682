"""Turns a student's own code into fingerprints: each run of a few tokens (an n-gram)."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from sklearn.feature_extraction.text import CountVectorizer

from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.similarity.tokens import decoded, tokens
from autograder.paths import ROOT

RUN = 10  # tokens
_FENCED = re.compile(r"^ *```.*?\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_GRADERS_OWN = ("labs/common/grading/", "labs/common/testing/", "labs/common/wine/")
_runs: Callable[[str], list[str]] = CountVectorizer(
    analyzer="char", ngram_range=(RUN, RUN), lowercase=False
).build_analyzer()


class Fingerprinter:
    """It leaves out the code that the course supplies."""

    def __init__(self, starter: Sequence[str], given: Sequence[str]) -> None:
        self._starter = set(chain.from_iterable(map(_runs, map(tokens, starter))))
        self._given = set(chain.from_iterable(map(_runs, map(tokens, given))))

    def in_order(self, text: str) -> list[str | None]:
        """One for each token, of the run that starts there. The starter's runs are None, and given
        code is kept, so that a passage is not broken where it happens to be like that."""
        kinds = tokens(text)
        runs = _runs(kinds)
        found: list[str | None] = [None] * len(kinds)
        for each in filter(None, self._own(runs)):
            found[each.start : each.stop] = runs[each.start : each.stop]
        return found

    def of(self, text: str) -> set[str]:
        runs = _runs(tokens(text))
        own = (runs[each.start : each.stop] for each in self._own(runs) if each)
        return set(chain.from_iterable(own)) - self._given

    def _own(self, runs: Sequence[str]) -> Iterator[range]:
        """The runs that have no token in common with a run of the starter's."""
        for gap in re.finditer(b"\0+", bytes(map(self._starter.__contains__, runs))):
            start, end = gap.span()
            yield range(start and start + RUN - 1, end if end == len(runs) else end - RUN + 1)


def fingerprinter_for(snapshot: Snapshot) -> Fingerprinter:
    starter = of_lab(snapshot.starter, snapshot.lab).values()
    given = [code for path, code in snapshot.given.items() if not path.startswith(_GRADERS_OWN)]
    handout = ROOT / snapshot.lab.handout
    blocks = _FENCED.findall(decoded(handout.read_bytes())) if handout.is_file() else []
    return _made(tuple(map(decoded, starter)), (*map(decoded, given), *blocks))


_made = lru_cache(maxsize=1)(Fingerprinter)
