"""Marks a submission from the results that an earlier run kept, where those still hold.

The choice between its attempts is made again, by the code that made it the first time. So the mark
is the one that running the checks would give.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from autograder.classroom.marking.attempts import seed_of
from autograder.classroom.marking.basis import Basis
from autograder.classroom.marking.choosing import Chooser
from autograder.classroom.marking.job import Entry, result_of
from autograder.classroom.marking.mark import Mark, attempt_name
from autograder.classroom.marking.quotations import Outdated, Quotations
from autograder.classroom.marking.snapshot import Snapshot
from autograder.classroom.records import Files
from autograder.course import hidden
from autograder.course.labs import earlier_labs
from autograder.model.lab import Check
from autograder.model.results import CheckResult, LabResult, Status

_MAX_NAMED = 3


class Rescorer:
    """For marks that were made on the basis `then`. The snapshot's own is `now`."""

    def __init__(self, snapshot: Snapshot, then: Basis, now: Basis) -> None:
        self._snapshot, self._then, self._now = snapshot, then, now
        self._checks = {each.id: each for each in snapshot.lab.checks}

    def mark(self, work: Files, earlier: Mark) -> Mark:
        """Raises Outdated unless its verdicts are certain to be the same."""
        if self._then.code != self._now.code:
            raise Outdated(f"{self._what_changed()} changed")
        for name, now in self._now.checks.items():
            if name not in self._then.checks:
                raise Outdated(f"the check {name} is new")
            if self._then.checks[name].verdict != now.verdict:
                raise Outdated(f"the check {name} changed")
        return Chooser(self._snapshot, work, partial(self._recall, work, earlier)).mark()

    def _what_changed(self) -> str:
        then, now = ({p: e.code for p, e in each.files.items()} for each in (self._then, self._now))
        paths = sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))
        more = f" and {len(paths) - _MAX_NAMED} more files" * (len(paths) > _MAX_NAMED)
        return ", ".join(paths[:_MAX_NAMED]) + more or "the way that the lab is built or checked"

    def _recall(
        self, work: Files, earlier: Mark, own: Collection[str], checks: Sequence[Check]
    ) -> LabResult:
        attempt = earlier.attempts.get(attempt_name(own), {})
        kinds = {each.hidden for each in checks}
        quotations = {kind: self._quotations(work, own, with_hidden=kind) for kind in kinds}
        results = [quotations[each.hidden].updated(self._result(each, attempt)) for each in checks]
        return LabResult(self._snapshot.lab, results, seed_of(self._snapshot.lab, work))

    def _result(self, check: Check, attempt: Mapping[str, Entry]) -> CheckResult:
        then, now = self._then.checks[check.id], self._now.checks[check.id]
        if check.id not in attempt:
            raise Outdated("it must now be tried on other earlier labs")
        result = result_of(attempt[check.id], check)
        if result.status not in {Status.PASSED, Status.FAILED}:
            raise Outdated("a check was not judged")
        if result.diagnosis and then.failure != now.failure:
            raise Outdated(f"they fail {check.id}, whose gate or likely cause changed")
        if now.shares_a_build:
            self._expect_same_partial_build(check, attempt)
        self._expect_same_exploring(result, attempt)
        return result

    def _expect_same_partial_build(self, check: Check, attempt: Mapping[str, Entry]) -> None:
        """Which check pays for a build error may depend on which others use that program."""
        then, now = (each.sharing_a_build(hidden=check.hidden) for each in (self._then, self._now))
        if then != now and any(attempt[name]["did_not_build"] for name in then if name in attempt):
            raise Outdated("another check may now pay for their build error")

    def _expect_same_exploring(self, result: CheckResult, attempt: Mapping[str, Entry]) -> None:
        """runner/grader.py charges a fault once, and goes by the other checks and their points."""

        def has_passed(name: str) -> bool:
            return name in attempt and attempt[name]["status"] == Status.PASSED

        def stops_exploring(name: str) -> bool:
            """Its examples failed, since it has nothing else."""
            has_failed = name in attempt and attempt[name]["status"] == Status.FAILED
            return has_failed and not self._checks[name].explorations

        moved = Outdated("another check may now pay for a fault that exploring finds")
        for each in result.comparisons:
            is_dearer = self._checks[each.later].points >= self._checks[each.check].points
            if is_dearer != each.is_dearer and not has_passed(each.later):
                raise moved
        is_by_examples = result.status is Status.FAILED and not (
            result.diagnosis and result.diagnosis.steps
        )
        if result.check.explorations and not is_by_examples:
            for then, now in zip(self._then.needs, self._now.needs, strict=True):
                kept, changed = set(then) & set(now), set(then) ^ set(now)
                if not (all(map(has_passed, changed)) or any(map(stops_exploring, kept))):
                    raise moved

    def _quotations(self, work: Files, own: Collection[str], *, with_hidden: bool) -> Quotations:
        """attempts.py lays out these same files. Each has the path that the compiler knew."""
        lab, then, now = self._snapshot.lab, self._then.files, self._now.files
        sources = {path: path for path in now if not path.startswith("reference/")}
        theirs = {path for path in work if path.split("/")[1] in {lab.name, *own}}
        for each in earlier_labs(lab):
            for name in each.files if each.name not in own else ():
                sources[f"{each.package()}/{name}"] = f"{each.package(reference=True)}/{name}"
        for name in self._snapshot.hidden_files if with_hidden else ():
            sources[f"{lab.package()}/tests/{name}"] = f"{hidden.folder(lab)}/{name}"
        files = {
            path: (then[source], now[source])
            for path, source in sources.items()
            if path not in theirs and source in then and source in now
            if then[source].code == now[source].code
        }
        return Quotations(files, theirs)
