"""Decides which works are unusually alike. docs/similarity.md gives the rules, and how they do."""

from collections.abc import Collection, Sequence

import numpy as np
from sklearn.utils import gen_batches

from autograder.classroom.similarity.fingerprints import Fingerprinter
from autograder.classroom.similarity.overlap import Overlap, Sparse, Table
from autograder.classroom.similarity.works import Work

_MARGIN = 60  # fingerprints beyond half, so that a short answer must match more closely
_WEIGHED_MARGIN = 25  # the same, once common code counts for less
_NEARLY_ALL = 0.9  # Two that share this much of each are listed, however common each part is.
_MAX_RING = 12  # More than this, if they are also most of the class, have the usual answer.
_BATCH = 500  # rows that are compared at once, which bounds the memory


class Likeness:
    """`alike` and `usual` have a row and a column for each work. For two that belong together, they
    have how much of the shorter one is shared, and otherwise 0."""

    def __init__(self, works: Sequence[Work], fingerprinter: Fingerprinter) -> None:
        self._overlap = overlap = Overlap(works, fingerprinter)
        shared = overlap.shared(overlap.wholes)
        sizes = shared.diagonal()
        # Copies of one source count once, or a ring would make its own code look common.
        counted, usual = [], np.zeros(shared.shape, bool)
        for first, others in _families(shared).items():
            counted.append(first)
            if len(others) >= _MAX_RING and 2 * len(others) >= len(works) - 1:
                counted += others
                usual[first, others] = True
        counts = overlap.wholes[counted].sum(axis=0)
        self._weights = 1 - np.log(np.maximum(counts - 1, 1)) / np.log(max(len(counted), 2))

        has_usual = usual.any(axis=0) | usual.any(axis=1)
        alike = shared >= np.maximum(_NEARLY_ALL * np.maximum.outer(sizes, sizes), 2 * _MARGIN)
        alike &= ~np.outer(has_usual, has_usual)
        alike |= self._have_most_of(overlap.wholes)
        np.logical_or.at(alike, overlap.owners, self._have_most_of(overlap.files))
        alike = (alike | alike.T) & ~_are_one_team(works)
        shares = shared / np.maximum(np.minimum.outer(sizes, sizes), 1)
        self.alike: Table = shares * alike
        self.usual: Table = shares * usual

    def weight(self, fingerprints: Collection[str]) -> float:
        """Each is worth 1 if only two works have it, and nearly 0 if all do."""
        columns = self._overlap.columns
        known = [columns[each] for each in fingerprints if each in columns]
        return len(fingerprints) - len(known) + float(self._weights[known].sum())

    def _have_most_of(self, parts: Sparse) -> Table:
        """For each row, the works that have most of it, both by number and by weight."""
        found = np.zeros((parts.shape[0], self._overlap.wholes.shape[0]), bool)
        for batch in gen_batches(max(parts.shape[0], 1), _BATCH):
            plain = parts[batch]
            weighed = plain.multiply(self._weights).tocsr()
            found[batch] = True
            for rows, margin in ((plain, _MARGIN), (weighed, _WEIGHED_MARGIN)):
                sizes = rows.sum(axis=1)[:, np.newaxis]
                found[batch] &= _is_most(self._overlap.shared(rows), sizes, margin)
        return found


def _families(shared: Table) -> dict[int, list[int]]:
    """Each work that is like none before it, with the later ones that are like it."""
    families: dict[int, list[int]] = {}
    is_first = np.zeros(len(shared), bool)
    for at, row in enumerate(shared):
        alike = row * (is_first & _is_most(row, shared.diagonal(), _MARGIN))
        if alike.any():
            families[int(alike.argmax())].append(at)
        else:
            families[at], is_first[at] = [], True
    return families


def _is_most(shared: Table, whole: Table, margin: int) -> Table:
    return shared >= whole / 2 + margin


def _are_one_team(works: Sequence[Work]) -> Table:
    """True on the diagonal, too."""
    keys = [each.teams if len(each.teams) == 1 else each for each in works]
    numbers = {key: at for at, key in enumerate(keys)}
    teams = [numbers[each] for each in keys]
    return np.equal.outer(teams, teams)
