"""When a check fails, asks the unit tests of the earlier labs whether the fault is theirs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from autograder.build.bazel import Source
from autograder.course.includes import units_reached
from autograder.course.labs import earlier_labs
from autograder.course.sources import read_tree
from autograder.errors import Unavailable, UsageError
from autograder.model import seeds
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, EarlierFault, Status
from autograder.report import progress
from autograder.runner.grader import Grader
from autograder.runner.programs import built


class EarlierLabs:
    """A suite runs at most once, and not at all if it has passed on the same sources before."""

    def __init__(self, lab: Lab, source: Source) -> None:
        self._lab = lab
        self._source = source
        self._reference = source is Source.REFERENCE
        self._faults: dict[tuple[str, str], EarlierFault | None] = {}

    def examine(self, result: CheckResult) -> CheckResult:
        """A task that is not written, or a build error, needs no other explanation."""
        if result.status is not Status.FAILED or not result.diagnosis or result.gap:
            return result
        faults = (self._fault_in(lab, check) for lab, check in self._suites_under(result.check))
        return replace(result, earlier=next(filter(None, faults), None))

    def _suites_under(self, check: Check) -> Iterator[tuple[Lab, Check]]:
        """The earliest first, since a fault there can fail the later ones."""
        own = [check.task.file] if check.is_unit_test else [*self._lab.files, *self._given]
        # Every lab has a server.cc of its own, which no other links.
        servers = {f"{each.package()}/server.cc" for each in earlier_labs(self._lab)}
        used = units_reached({p: t for p, t in self._tree.items() if p not in servers}, own)
        for lab in earlier_labs(self._lab):
            for suite in (each for each in lab.checks if each.is_unit_test):
                # ThreadSanitizer would need a build of its own.
                if suite.task.file.partition(".")[0] in used and "tsan" not in suite.program:
                    yield lab, suite

    @cached_property
    def _tree(self) -> dict[str, bytes]:
        return read_tree(self._lab, borrowed=self._source.borrowed(self._lab))

    @property
    def _given(self) -> list[str]:
        return [f"{name}.cc" for name in self._lab.given]

    def _fault_in(self, lab: Lab, suite: Check) -> EarlierFault | None:
        if (lab.name, suite.id) not in self._faults:
            self._faults[lab.name, suite.id] = self._run(lab, suite)
        return self._faults[lab.name, suite.id]

    def _run(self, lab: Lab, suite: Check) -> EarlierFault | None:
        sources = progress.sources_digest(lab, self._source.borrowed(lab))
        if progress.has_passed(lab, suite, sources):
            return None
        # This only adds to a failure's explanation, so whatever keeps it from running is let be.
        with suppress(Unavailable, UsageError), built(lab, [suite], self._source) as programs:
            seed = seeds.of_lab(lab, reference=self._reference)
            result = Grader(lab, programs, seed, shrinks=False).verdict(suite)
            progress.record_passes(lab, [result], sources)
            if result.diagnosis and not result.gap:
                file = f"{lab.package(reference=self._reference)}/{suite.task.file}"
                return EarlierFault(lab.name, suite.id, file, result.causes)
        return None
