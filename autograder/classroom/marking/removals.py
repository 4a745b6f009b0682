"""Tries removing statements from a student's code, inside a sandbox, for the oral check.

All the removals are in one build, each behind a test of a number that the program reads from its
environment (mutant schemata). So the compiler runs once, however many are tried.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from autograder.classroom.marking.job import Entry, Job, entry_of
from autograder.course.labs import load_lab
from autograder.errors import Unavailable
from autograder.model.lab import Check
from autograder.model.results import CheckResult, Listener, NotBuilt, Programs, Status
from autograder.rig.driver import Driver
from autograder.rig.patience import ABANDONED, Clock
from autograder.runner.one_check import run_check
from autograder.runner.unit_tests import CASE_SECONDS

_VARIABLE = "COURSE_REMOVED"
# It includes no header, and so cannot clash with a name of the student's.
_SWITCH = b"""#ifndef COURSE_REMOVED
#define COURSE_REMOVED
const char* course_getenv(const char*) __asm__("getenv");
int course_atoi(const char*) __asm__("atoi");
inline const int course_removed = course_atoi(course_getenv("COURSE_REMOVED") ?: "0");
#endif
#line 1
"""
_ENOUGH_RUNS = 50  # After so many, it settles for failures that are alike.
_MAX_RUNS = 150
_MAX_OTHER_TESTS = 3
_SHARE_OF_THE_TIME = 0.15  # A removal that keeps a check busy for longer is not worth the wait.
_CRASHES = {"sigsegv", "sigbus", "sigill", "sigabrt"}
_STOPPED_ITSELF = re.compile(r"Assertion|terminate called|what\(\)")


@dataclass(frozen=True)
class Search(Job):
    """Its sources are `switched`."""

    trials: dict[int, tuple[str, ...]]  # for each switch, in order, the checks to try
    wanted: int


@dataclass(frozen=True)
class Found:
    failures: list[tuple[int, Entry]] = field(default_factory=list)  # with the switch that was on
    did_not_build: bool = False
    trouble: str = ""  # The machine or the grader is at fault, so another run may find more.


def switched(text: bytes, starts: Mapping[int, int]) -> bytes:
    """`starts` has, for each switch from 1 up, where its statement begins. No line moves.

    The added `if` has its own `else`, so it cannot take another's.
    """
    for number in sorted(starts, key=starts.__getitem__, reverse=True):
        at = starts[number]
        text = b"%sif (::course_removed == %d) {} else %s" % (text[:at], number, text[at:])
    return _SWITCH + text


def examples_of(check: Check) -> Check:
    """Code that fails a check's examples fails the check, so the slower parts can be left out."""
    return replace(check, explorations=(), cost=None)


def search(job: Search, programs: Programs, listener: Listener) -> Found:
    if any(isinstance(each, NotBuilt) for each in programs.values()):
        return Found(did_not_build=True)
    Clock.share = _SHARE_OF_THE_TIME
    try:
        chosen = _Searcher(job, programs, listener).choose()
    except Unavailable as reason:
        return Found(trouble=str(reason))
    return Found([(number, entry_of(each)) for number, each in chosen.items()])


class _Searcher:
    def __init__(self, job: Search, programs: Programs, listener: Listener) -> None:
        self._job, self._programs, self._listener = job, programs, listener
        self._checks = {each.id: examples_of(each) for each in load_lab(job.lab).checks}
        self._runs = 0
        self._trouble = ""  # why a check was not judged
        self._unchanged = cache(lambda name: self._run(0, name))

    def choose(self) -> dict[int, CheckResult]:
        """It prefers failures that differ from each other."""
        chosen: dict[int, CheckResult] = {}
        spare: dict[int, CheckResult] = {}
        wanted = self._job.wanted
        for number in self._job.trials:
            limit = _ENOUGH_RUNS if len(chosen) + len(spare) >= wanted else _MAX_RUNS
            if len(chosen) == wanted or self._runs >= limit:
                break
            if failure := self._first_failure(number):
                if _symptom(failure) in map(_symptom, chosen.values()):
                    spare[number] = failure
                elif self._repeats(number, failure):
                    chosen[number] = failure
        while spare and len(chosen) < wanted:
            causes = [_causes(each) for each in chosen.values()]
            number = min(spare, key=lambda each: _causes(spare[each]) in causes)
            if self._repeats(number, failure := spare.pop(number)):
                chosen[number] = failure
        if self._trouble and len(chosen) < wanted:
            raise Unavailable(self._trouble)
        return {number: self._with_other_tests(number, each) for number, each in chosen.items()}

    def _with_other_tests(self, number: int, failure: CheckResult) -> CheckResult:
        """The first unit test to fail may be about a rare case, when the usual ones fail too."""
        program = self._programs.get(failure.check.program)
        if not (failure.check.is_unit_test and failure.diagnosis and isinstance(program, Path)):
            return failure
        os.environ[_VARIABLE] = str(number)
        options = [f"--test-suite={failure.check.id}"]
        run = Driver(program, self._job.seed).run(options, CASE_SECONDS, for_each_result=True)
        names = (f'"{e.removeprefix("failed ")}"' for e in run.results if e.startswith("failed "))
        others = [each for each in names if each != failure.diagnosis.client][:_MAX_OTHER_TESTS]
        lines = [*failure.diagnosis.server, *(f"This test fails too: {each}" for each in others)]
        return replace(failure, diagnosis=replace(failure.diagnosis, server=lines))

    def _first_failure(self, number: int) -> CheckResult | None:
        for name in self._job.trials[number]:
            result = self._run(number, name)
            if result.status is not Status.PASSED and self._unchanged(name).status is Status.PASSED:
                return result if _is_telling(result) else None
        return None

    def _repeats(self, number: int, failure: CheckResult) -> bool:
        """What depends on a race is not the answer."""
        again = self._run(number, failure.check.id)
        return again.status is Status.FAILED and _causes(again) == _causes(failure)

    def _run(self, number: int, name: str) -> CheckResult:
        self._runs += 1
        os.environ[_VARIABLE] = str(number)
        result = run_check(self._checks[name], self._programs, self._job.seed)
        self._listener.finished(result)
        if result.status in {Status.UNAVAILABLE, Status.ERROR} and result.remark != ABANDONED:
            self._trouble = f"{name}: {result.remark}"
        return result


def _is_telling(failure: CheckResult) -> bool:
    """Not if it was not judged, met a task that is not written, or followed a wild pointer."""
    if not failure.diagnosis or failure.gap:
        return False
    said = "\n".join(failure.diagnosis.server)
    has_crashed = "The signal came at" in said or not _CRASHES.isdisjoint(_causes(failure))
    return not has_crashed or bool(_STOPPED_ITSELF.search(said))


def _symptom(failure: CheckResult) -> str:
    """A server that echoes nothing fails every check in the same way."""
    return "" if failure.diagnosis and failure.diagnosis.no_first_echo else failure.check.id


def _causes(failure: CheckResult) -> list[str]:
    return [each.id for each in failure.causes]
