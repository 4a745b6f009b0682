"""One check's verdict, from only the files of the unit tests that it needs.

After a header has changed, every file of the tests must be compiled again. Most checks need two.
"""

from pathlib import Path

from autograder.build.bazel import Source, build_test_files
from autograder.build.suites import home_of
from autograder.model.cpp_files import SOURCES, is_cpp
from autograder.model.lab import Check, Lab
from autograder.model.results import CheckResult, Status
from autograder.paths import ROOT
from autograder.runner.grader import searches_of
from autograder.runner.jobs import Jobs
from autograder.runner.one_check import run_check
from autograder.runner.programs import built


def first_verdict(lab: Lab, check: Check, source: Source, seed: int) -> CheckResult | None:
    """None if the verdict needs the whole program."""
    if not (homes := homes_of(lab, check)):
        return None
    made = build_test_files(lab, check.program, set(homes.values()), source)
    if not (examples := made.get(homes[check.id])):
        return None
    with built(lab, [], source) as others:
        others[check.program] = examples
        result = run_check(check, others, seed)
    if result.status is not Status.PASSED:
        return result
    for job in searches_of(check):
        assert job.exploration
        program = made.get(homes[job.exploration.model])
        # If a search finds a fault, other checks decide which of them it costs.
        if not isinstance(program, Path) or Jobs(lab, {check.program: program}, seed).do(job):
            return None
    return result


def homes_of(lab: Lab, check: Check) -> dict[str, str]:
    """The file of the check's suite, and of each model. Empty if nothing would be saved."""
    same_program = all(each.program == check.program for each in check.explorations)
    if lab.wrap or not (check.is_unit_test and same_program):  # One file has the wrappers for all.
        return {}
    paths = (ROOT / lab.package() / "tests").iterdir()
    files = {each.name: each.read_bytes() for each in paths if is_cpp(each.name) and each.is_file()}
    names = [check.id, *(each.model for each in check.explorations)]
    homes = {name: home for name in names if (home := home_of(name, files))}
    is_less = len(set(homes.values())) < sum(name.endswith(SOURCES) for name in files)
    return homes if len(homes) == len(names) and is_less else {}
