"""Sorts a class's work: what has its mark, what can be re-scored, and what must be graded."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from autograder.classroom.marking.basis import Basis, basis_of
from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.quotations import Outdated
from autograder.classroom.marking.rescoring import Rescorer
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Files, Outcome
from autograder.classroom.store import Store

_UNKNOWN = "their marks are from another version of the grader"


@dataclass
class Triage:
    owners: dict[str, str] = field(default_factory=dict)  # by key, one student for each to grade
    kept: int = 0
    rescored: int = 0
    reasons: Counter[str] = field(default_factory=Counter)  # why marked work is graded again

    def lines(self) -> Iterator[str]:
        counts = [f"{len(self.owners)} to grade"]
        counts += [f"{self.rescored} re-scored, with no check run again"] * bool(self.rescored)
        counts += [f"{self.kept} already graded, and unchanged"] * bool(self.kept)
        yield "; ".join(counts)
        for reason, count in self.reasons.most_common():
            yield f"{count} must be graded again, because {reason}."


class Marks:
    """A grading folder's marks, as they bear on the course as it is now."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store, self._snapshot = store, snapshot
        self._basis_then = cache(store.basis)

    def triage(self, works: Mapping[str, Files], again: Collection[str]) -> Triage:
        """Re-scores all that it can. `works` and `again` go by the students' ids."""
        found = Triage()
        rescored: set[str] = set()
        for name, work in works.items():
            key, reason = self._snapshot.key(work), ""
            has_mark = _is_final(self._store.mark(key))
            if not has_mark:
                try:
                    if has_mark := self._rescore(key, work):
                        rescored.add(key)
                except Outdated as outdated:
                    reason = str(outdated)
            if not has_mark or name in again:
                found.reasons.update([reason] if reason and key not in found.owners else [])
                found.owners.setdefault(key, name)
            elif key in rescored:
                found.rescored += 1
            else:
                found.kept += 1
        if found.owners:
            self._store.keep_basis(self._snapshot.fingerprint, self._basis)
        return found

    def record(self, key: str, mark: Mark) -> bool:
        """A grader error is not a mark, and never replaces one: returns False if it would have."""
        if _is_final(self._store.mark(key)):
            if not _is_final(mark):
                return False
            # The instructor doubted it, so it must not come back when a change is undone.
            for other in self._store.other_marks(key):
                self._store.drop_mark(other)
        self._store.record(key, mark)
        return True

    @cached_property
    def _basis(self) -> Basis:
        return basis_of(self._snapshot)

    def _rescore(self, key: str, work: Files) -> bool:
        """Returns False if the work was never marked. Raises Outdated if no mark of it holds."""
        reasons = []
        for other in self._store.other_marks(key):
            earlier = self._store.mark(other)
            if not (earlier and earlier.attempts and _is_final(earlier)):
                continue
            try:
                if not (then := self._basis_then(other.partition("/")[2])):
                    raise Outdated(_UNKNOWN)
                mark = Rescorer(self._snapshot, then, self._basis).mark(work, earlier)
            except Outdated as reason:
                reasons.append(reason)
            except (KeyError, TypeError, ValueError):
                reasons.append(Outdated("what was kept of their results is damaged"))
            else:
                self._store.record(key, mark)
                return True
        if reasons:
            raise reasons[0]
        return False


def _is_final(mark: Mark | None) -> bool:
    return mark is not None and mark.outcome is not Outcome.GRADER_ERROR
