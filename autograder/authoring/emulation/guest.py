"""Runs in the emulated machine. It grades each solution, and prints what is not as expected."""

import json
import os
import platform
import time
from dataclasses import dataclass
from pathlib import Path

from autograder.course.labs import load_lab
from autograder.model.lab import Check
from autograder.model.results import CheckResult, LabResult, Status
from autograder.report.wording import Wording
from autograder.runner.grader import Grader

PLAN = "plan.json"
ALL_AS_EXPECTED = "Every verdict is as expected."


@dataclass(frozen=True)
class Subject:
    name: str
    lab: str
    programs: dict[str, str]
    passing: list[str]  # the checks that it must pass
    failing: dict[str, str]  # those that it must fail, each with its cause if that is known

    def expects(self, result: CheckResult) -> bool:
        if result.check.id in self.passing:
            return result.status is Status.PASSED
        cause = self.failing[result.check.id]
        return result.status is Status.FAILED and cause in {"", *(e.id for e in result.causes)}


def _verdict(grader: Grader, check: Check) -> CheckResult:
    began, result = time.monotonic(), grader.verdict(check)
    print(f"  {check.id} {result.status} ({time.monotonic() - began:.0f} s)", flush=True)
    return result


def _is_as_expected(subject: Subject) -> bool:
    began, lab = time.monotonic(), load_lab(subject.lab)
    checks = [each for each in lab.checks if each.id in {*subject.passing, *subject.failing}]
    grader = Grader(lab, {role: Path(path) for role, path in subject.programs.items()}, seed=1)
    with grader.working_ahead(checks, len(os.sched_getaffinity(0))):
        result = LabResult(lab, [_verdict(grader, each) for each in checks])
    odd = [each for each in result.checks if not subject.expects(each)]
    for each in odd:
        print(f"  {each.check.id}: {each.status}", *Wording(lab).explanation(each), sep="\n    ")
    outcome = f"fails {', '.join(subject.failing)}" if subject.failing else f"scores {result.score}"
    mark, seconds = "✗" if odd else "✓", time.monotonic() - began
    print(f"{mark} {subject.name} {'differs' if odd else outcome} ({seconds:.0f} s)", flush=True)
    return not odd


def main() -> None:
    print(f"Linux {platform.release()} on {platform.machine()}", flush=True)
    subjects = [Subject(**each) for each in json.loads(Path(PLAN).read_text(encoding="utf-8"))]
    differing = [each.name for each in subjects if not _is_as_expected(each)]
    print(f"These differ: {', '.join(differing)}" if differing else ALL_AS_EXPECTED, flush=True)


if __name__ == "__main__":
    main()
