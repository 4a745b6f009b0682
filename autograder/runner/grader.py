"""Gives a check its verdict: its examples first, and then its share of exploring.

docs/exploring.md has the rules by which one fault is charged once. They go by the verdicts of other
checks, which are run for the purpose if need be. So no verdict depends on which checks were chosen,
or on the order in which their jobs end.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from autograder.explore import search
from autograder.explore.search import Counterexample
from autograder.model.lab import Check, Exploration, Lab
from autograder.model.results import CheckResult, Comparison, Programs, Status
from autograder.runner.jobs import Job, Jobs, Outcome
from autograder.runner.one_check import result_of_error
from autograder.system.prefetch import Prefetcher


class Grader:
    def __init__(self, lab: Lab, programs: Programs, seed: int, *, shrinks: bool = True) -> None:
        self._shrinks = shrinks
        self._jobs = Jobs(lab, programs, seed)
        self._checks = self._jobs.checks
        self._prefetcher = Prefetcher(self._jobs.do, shared=lab.checks)
        self._planned: list[Job] = []
        self._found_a_fault: set[str] = set()  # the checks whose exploring has, charged or not
        self._verdicts: dict[str, CheckResult] = {}
        self._comparisons: list[Comparison] = []  # Only through these do points affect a verdict.

    @contextmanager
    def working_ahead(self, checks: Sequence[Check], processes: int) -> Iterator[None]:
        """Within it, the jobs of these checks run side by side."""
        jobs = (job for check in checks for job in (Job(check.id), *searches_of(check)))
        self._planned = list(filter(self._jobs.is_built, jobs))
        try:
            if processes > 1 and len(self._planned) > 1:
                self._prefetcher.start(min(processes, len(self._planned)))
            yield
        finally:
            self._prefetcher.stop()

    def verdict(self, check: Check) -> CheckResult:
        if check.id not in self._verdicts:
            try:
                result = self.by_examples(check)
                if result.status is Status.PASSED:
                    failures = map(self._by_exploring, searches_of(check))
                    result = next(filter(None, failures), result)
            except Exception as error:  # noqa: BLE001 - the grader's fault must not become a zero
                result = result_of_error(check, error)
            if check.explorations:
                result = replace(result, comparisons=tuple(self._comparisons))
            self._verdicts[check.id] = result
        return self._verdicts[check.id]

    def by_examples(self, check: Check) -> CheckResult:
        result = self._outcome(Job(check.id))
        assert isinstance(result, CheckResult)
        return result

    def _outcome(self, job: Job) -> Outcome:
        def upcoming() -> Iterator[Job]:
            return (each for each in self._planned if not self._is_charged_elsewhere(each))

        return self._prefetcher.result(job, upcoming)

    def _by_exploring(self, job: Job) -> CheckResult | None:
        if self._is_charged_elsewhere(job):
            return None
        example = self._outcome(job)
        if isinstance(example, Counterexample):
            example = self._chargeable(job)
        if not isinstance(example, Counterexample):
            return example
        # Code may call on a later task's, and that is the later task's to answer for.
        if example.diagnosis.gap:
            return None
        self._found_a_fault.add(job.check)
        assert job.exploration
        check = self._checks[job.check]
        if self._shrinks and (player := self._jobs.player(job.exploration, check)):
            example = search.shortest(player, example)
        diagnosis = search.explained(job.exploration.model, example)
        return CheckResult(check, Status.FAILED, diagnosis, seeded=example.seeded)

    def _chargeable(self, job: Job) -> Outcome:
        """The search has found a fault. What is left of it, less what other checks answer for?"""
        assert job.exploration
        for name in job.exploration.needs:
            self.by_examples(self._checks[name])
        verdicts = [self.verdict(self._checks[name]) for name in job.earlier]
        if self._is_charged_elsewhere(job):
            return None
        if self._is_charged_later(job.exploration, self._checks[job.check]):
            self._found_a_fault.add(job.check)
            return None
        sound = (each.check.id for each in verdicts if each.status is not Status.FAILED)
        return self._outcome(replace(job, earlier=tuple(sound)))

    def _is_charged_elsewhere(self, job: Job) -> bool:
        """Whether a search is needless, as far as is known by now."""
        if not job.exploration:
            return False
        names = (job.check, *job.exploration.needs, *job.earlier[:1])
        known = (self._prefetcher.done.get(Job(name)) for name in names)
        has_failed = any(isinstance(e, CheckResult) and e.status is Status.FAILED for e in known)
        return has_failed or not self._found_a_fault.isdisjoint(job.earlier)

    def _is_charged_later(self, exploration: Exploration, check: Check) -> bool:
        """It may be the same fault. If it is another, having both must not score more than one."""
        later = exploration.checks[exploration.checks.index(check.id) + 1 :]
        cheaper = [name for name in later if self._checks[name].points < check.points]
        for name in (name for name in later if name not in cheaper):
            result = self.by_examples(self._checks[name])
            if result.status is Status.FAILED and not result.gap:
                self._comparisons.append(Comparison(check.id, name, is_dearer=True))
                return True
        self._comparisons += (Comparison(check.id, name, is_dearer=False) for name in cheaper)
        return False


def searches_of(check: Check) -> list[Job]:
    return [Job(check.id, e, e.checks[: e.checks.index(check.id)]) for e in check.explorations]
