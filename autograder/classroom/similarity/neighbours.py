"""Finds the few works that may be like a given one, without comparing it with all the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable

_SAMPLE = 4  # One fingerprint in this many is indexed.
_MAX_LOOKED_AT = 8_000  # entries of the index, for one work
_MAX_FOUND = 8


class Neighbours[Item]:
    """An inverted index. The rarest fingerprints are looked up first, since they say the most."""

    def __init__(self) -> None:
        self._having: dict[int, list[Item]] = defaultdict(list)

    def add(self, item: Item, fingerprints: Iterable[int]) -> None:
        for each in fingerprints:
            if each % _SAMPLE == 0:
                self._having[each].append(item)

    def of(self, fingerprints: Iterable[int]) -> list[Item]:
        """The likeliest comes first."""
        counts: Counter[Item] = Counter()
        left = _MAX_LOOKED_AT
        for items in sorted(filter(None, map(self._having.get, fingerprints)), key=len):
            counts.update(items[:left])
            if (left := left - len(items)) <= 0:
                break
        return [item for item, _ in counts.most_common(_MAX_FOUND)]
