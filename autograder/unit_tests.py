"""Runs one doctest suite, each case in a process of its own so that a crash spoils only that."""

import re
from pathlib import Path

from autograder.results import Diagnosis
from autograder.rig.driver import Driver
from autograder.rig.postmortem import Postmortem

CASE_SECONDS = 3.0

_PASSED = re.compile(r"test cases: +1 \| +1 passed.*\n.*assertions: +([1-9]\d*) \| +\1 passed")
_ASSERTION = re.compile(r"^\S+:\d+: (?:FATAL )?ERROR: .*?(?=^=====|\Z)", re.MULTILINE | re.DOTALL)
_AGAINST_TEXT = re.compile(r'== ".*" \) is NOT correct')
_VALUES = re.compile(r"values: \w+\( (.*) == (.*) \)")


def run_suite(program: Path, suite: str, likely: str) -> Diagnosis | None:
    """Returns the diagnosis of the first case that fails."""
    driver = Driver(program)
    options = [f"--test-suite={suite}", "--no-colors", "--no-intro"]
    listing = driver.run([*options, "--list-test-cases"], CASE_SECONDS)
    if listing.fault:
        return listing.fault.diagnosis("Listing the unit tests failed.")
    rules = re.split(r"^=+\n", listing.output, flags=re.MULTILINE)
    if len(rules) < 3:
        return Diagnosis("The unit tests did not start.", [], "The program exits before main().")
    cases = rules[1].splitlines()
    assert cases, f"there is no doctest suite called {suite}"
    for case in cases:
        run = driver.run([*options, "--test-case=" + case.replace(",", r"\,")], CASE_SECONDS)
        if not run.fault and _PASSED.search(run.output):
            continue
        fault = run.fault or Postmortem(["exited before the test had finished."])
        assertion = _ASSERTION.search(run.output)
        if assertion and not fault.conclusive:
            fault.lines = _recount(assertion[0])
        return fault.diagnosis(f'"{case}"', [likely, *run.results.splitlines()][-1])
    return None


def _recount(assertion: str) -> list[str]:
    """doctest prints two strings with no quotes, on one line. They are easier to compare on two."""
    if _AGAINST_TEXT.search(assertion):
        assertion = _VALUES.sub(r'found: "\1"\nwanted: "\2"', assertion)
    return [line.strip() for line in assertion.splitlines() if line.strip()]
