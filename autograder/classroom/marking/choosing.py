"""Chooses what a submission is built on, such that a bug in an earlier lab is not charged twice.

The lab is graded on the reference's earlier labs. If that loses points it is also graded on the
student's own, which they may have extended, and the better of the two counts.

Points decide which attempt wins, but never which are made. So new points need no new attempt.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from autograder.classroom.marking.cpp_outline import of_cpp
from autograder.classroom.marking.mark import Mark
from autograder.classroom.marking.snapshot import Snapshot, of_lab
from autograder.classroom.marking.summary import summarise
from autograder.classroom.records import Files
from autograder.course.labs import earlier_labs
from autograder.model.lab import Check
from autograder.model.results import CheckResult, LabResult, Status

# Gives the results of some checks, with the earlier labs of these names as the student wrote them.
type Attempt = Callable[[Collection[str], Sequence[Check]], LabResult]

_MANY = 10  # Fewer might each have met a fault that their check had injected.


class Chooser:
    def __init__(self, snapshot: Snapshot, work: Files, attempt: Attempt) -> None:
        self._snapshot, self._work, self._attempt = snapshot, work, attempt
        self._earlier = earlier_labs(snapshot.lab)

    def mark(self) -> Mark:
        result, own, notes = self._best()
        borrowed = [lab for lab in self._earlier if lab.name not in own]
        return summarise(self._snapshot, result, borrowed, notes)

    def _best(self) -> tuple[LabResult, set[str], list[str]]:
        """The result, the earlier labs in it that are the student's, and notes on that."""
        checks = self._snapshot.lab.checks
        first = self._attempt((), checks)
        theirs = {lab.name: of_lab(self._work, lab) for lab in self._earlier}
        differ = [
            lab.name
            for lab in (self._earlier if first.failures else ())
            if _differs(theirs[lab.name], of_lab(self._snapshot.reference, lab))
        ]
        if first.unjudged or not differ:
            return first, set(), self._absences(first, theirs)
        whole = self._with_dependents(set(differ))
        if not _has_unbuilt(first):
            second = self._if_better(whole, first)
            return (second, whole, []) if second else (first, set(), [])

        # It needs something that the student added to an earlier lab. Keep as few as will do.
        tried = [(self._attempt(whole, checks), whole), (first, set())]
        if tried[0][0].failures and not _same_errors(first, tried[0][0]):
            for own in (self._with_dependents({name}) for name in differ):
                if own not in [each for _, each in tried]:
                    tried.append((self._attempt(own, checks), own))
                    if not _has_unbuilt(tried[-1][0]):
                        break
        result, own = max(tried, key=lambda each: (bool(each[0].unjudged), each[0].score))
        notes = self._absences(result, theirs)
        if own and result.failures and not _has_unbuilt(result):
            numbers = ", ".join(sorted(name[:2] for name in own))
            notes.append(
                f"It does not compile on the reference's earlier labs, so it was built on the "
                f"student's own ({numbers}). A bug in those may have cost points here too."
            )
        return result, own, notes

    def _if_better(self, own: set[str], first: LabResult) -> LabResult | None:
        """The failed checks run first: if they go no better, the rest cannot make up for it."""
        alike = _alike(first.failures)
        skipped = [each.check for group in alike for each in group[1:]]
        failed = [each.check for each in first.failures if each.check not in skipped]
        again = self._attempt(own, failed)
        mute = {e.check.id: _ids(e) for e in again.checks if _got_no_echo(e)}
        no_further = all(mute.get(each.check.id) == _ids(each) for each, *_ in alike)
        is_uncapped = first.capped_by and not _overlaid(first, again).capped_by
        if no_further and again.failures == again.checks and not is_uncapped:
            return None
        rest = self._attempt(own, [c for c in self._snapshot.lab.checks if c not in failed])
        second = _overlaid(_overlaid(first, again), rest)
        return second if second.score + second.unjudged > first.score else None

    def _with_dependents(self, own: set[str]) -> set[str]:
        """The reference's code for a lab is of no use once a header that it includes is changed."""
        for lab in self._earlier:
            text = b"".join(of_lab(self._snapshot.reference, lab).values()).decode()
            included = set(re.findall(r'#include "(\w+\.h)"', text))
            if any(included & set(each.files) for each in self._earlier if each.name in own):
                own = own | {lab.name}
        return own

    def _absences(self, result: LabResult, theirs: dict[str, Files]) -> list[str]:
        absent = ", ".join(name[:2] for name, files in theirs.items() if not files)
        if not (absent and _has_unbuilt(result)):
            return []
        return [f"It was built on the reference's earlier labs, for want of its own ({absent})."]


def _differs(theirs: Files, reference: Files) -> bool:
    """Whether there is any, and it is more than the reference with other comments."""
    if theirs.keys() != reference.keys():
        return bool(theirs)
    return any(of_cpp(theirs[path]).code != of_cpp(reference[path]).code for path in reference)


def _alike(failures: list[CheckResult]) -> list[list[CheckResult]]:
    """Checks whose first client got no echo. One can speak for the rest."""
    groups = defaultdict(list)
    for each in failures:
        if _got_no_echo(each):
            groups[each.check.models].append(each)
    return [group for group in groups.values() if len(group) >= _MANY]


def _got_no_echo(result: CheckResult) -> bool:
    return bool(result.diagnosis and result.diagnosis.no_first_echo)


def _ids(result: CheckResult) -> list[str]:
    return [each.id for each in result.causes]


def _has_unbuilt(result: LabResult) -> bool:
    return any(each.did_not_build for each in result.checks)


def _same_errors(one: LabResult, other: LabResult) -> bool:
    def errors(result: LabResult) -> list[str]:
        return [each.remark for each in result.checks if each.status is not Status.PASSED]

    return errors(one) == errors(other)


def _overlaid(result: LabResult, some: LabResult) -> LabResult:
    newer = {each.check.id: each for each in some.checks}
    return replace(result, checks=[newer.get(each.check.id, each) for each in result.checks])
